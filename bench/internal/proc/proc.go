// Package proc runs processes, and measures them through Linux's /proc.
package proc

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a program that was started. It dies with this one at the latest.
type Process struct {
	Name string
	cmd  *exec.Cmd
	// errors is its standard error, which is safe to read once done is closed.
	errors bytes.Buffer
	done   chan struct{}
	err    error
}

// Start starts a command.
func Start(name string, cmd *exec.Cmd) (*Process, error) {
	p := &Process{Name: name, cmd: cmd, done: make(chan struct{})}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.Stderr, cmd.WaitDelay = syscall.SIGKILL, &p.errors, 5*time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		if err := cmd.Wait(); err != nil {
			text := p.errors.String()
			p.err = fmt.Errorf("%s: %w\n%s", name, err, text[max(0, len(text)-2000):])
		}
	}()
	return p, nil
}

// Ended reports whether the process has ended and, if it failed, its last words.
func (p *Process) Ended() (bool, error) {
	select {
	case <-p.done:
		return true, p.err
	default:
		return false, nil
	}
}

// Stop sends a signal, and waits for the process to end.
func (p *Process) Stop(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	<-p.done
}

// Usage is what some processes have used.
type Usage struct {
	CPU time.Duration
	// PSS is their memory now, in bytes, with shared pages counted once. Peak is the most that was ever resident.
	PSS, Peak int64
}

// Measure sums the usage of processes and their descendants.
func Measure(processes ...*Process) (total Usage) {
	var add func(pid string)
	add = func(pid string) {
		stat := read(pid, "stat")
		// After the name come the state, ten other fields, and four times in hundredths of a second.
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) >= 15 {
			for _, field := range fields[11:15] {
				ticks, _ := strconv.Atoi(field)
				total.CPU += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
		total.PSS += size(read(pid, "smaps_rollup"), "Pss")
		total.Peak += size(read(pid, "status"), "VmHWM")
		threads, _ := os.ReadDir(filepath.Join("/proc", pid, "task"))
		for _, thread := range threads {
			for child := range strings.FieldsSeq(read(pid, "task/"+thread.Name()+"/children")) {
				add(child)
			}
		}
	}
	for _, p := range processes {
		add(strconv.Itoa(p.cmd.Process.Pid))
	}
	return total
}

// read returns one of a process's files, or nothing if the process has gone.
func read(pid, name string) string {
	text, _ := os.ReadFile(filepath.Join("/proc", pid, name))
	return string(text)
}

// size returns the bytes of a line such as "Pss: 12 kB".
func size(text, name string) (kilobytes int64) {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}

// Run is how a command went.
type Run struct {
	Usage
	Took   time.Duration
	Output string
}

// Time runs a command to its end. It keeps the output, unless the command has a place for it.
func Time(cmd *exec.Cmd) (run Run, _ error) {
	var output strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	start := time.Now()
	p, err := Start(strings.Join(cmd.Args, " "), cmd)
	if err != nil {
		return run, err
	}
	// The peak is polled, since the one that wait reports would count this process's memory too.
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-tick:
			run.Peak = max(run.Peak, size(read(strconv.Itoa(cmd.Process.Pid), "status"), "VmHWM"))
		case <-p.done:
			run.Took, run.CPU, run.Output = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), output.String()
			return run, p.err
		}
	}
}
