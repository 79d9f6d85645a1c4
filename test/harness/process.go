package harness

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/pkg/protocol"
)

// Process is a running command. It is killed when its test ends, and its output is shown if that failed.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// Start starts reel.
func (s *Site) Start(args ...string) *Process {
	s.t.Helper()
	return s.StartCommand(exec.Command(Binary(s.t), args...))
}

// StartCommand starts any command in the site's folder and environment.
func (s *Site) StartCommand(cmd *exec.Cmd) *Process {
	s.t.Helper()
	p := &Process{t: s.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.Dir, s.Env, &p.stdout, &p.stderr, time.Second
	must(s.t, cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the exit code is in ProcessState
	}()
	s.t.Cleanup(func() {
		if p.Kill(); strings.Contains(p.Stderr(), "DATA RACE") {
			s.t.Errorf("%s has a data race:\n%s", p, p.Stderr())
		} else if text := p.Stderr(); s.t.Failed() && text != "" {
			s.t.Logf("standard error of %s:\n%s", p, text[max(0, len(text)-3000):])
		}
	})
	return p
}

func (p *Process) String() string {
	return strings.Join(append([]string{"reel"}, p.cmd.Args[1:]...), " ")
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Stdout returns what it has written so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what it has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Exited reports whether it has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// AwaitLog waits until standard error has held the text that many times.
func (p *Process) AwaitLog(text string, times int) {
	p.t.Helper()
	logged := func() bool { return strings.Count(p.Stderr(), text) >= times }
	if Eventually(p.t, p.String()+" logs "+text, func() bool { return p.Exited() || logged() }); !logged() {
		p.t.Fatalf("%s ended without logging %q", p, text)
	}
}

// Signal sends it a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Kill is kill -9, and returns once the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Stop sends SIGTERM, and fails the test unless the process then exits with 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Wait().Expect(0)
}

// Wait waits for it to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not end", p)
	}
	return Result{p.cmd.ProcessState.ExitCode(), p.Stdout(), p.Stderr(), p}
}

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string

	of *Process
}

// Expect fails the test unless the exit code is this one.
func (r Result) Expect(code int) Result {
	r.of.t.Helper()
	if r.Code != code {
		r.of.t.Fatalf("%s exited with %d, want %d\n%.2000s", r.of, r.Code, code, r.Stdout)
	}
	return r
}

// Decode reads standard output as one JSON document.
func (r Result) Decode(document any) {
	r.of.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), document); err != nil {
		r.of.t.Fatalf("%s: %v\n%.2000s", r.of, err, r.Stdout)
	}
}

// Turn reads standard output as a turn.
func (r Result) Turn() (turn protocol.Turn) {
	r.of.t.Helper()
	r.Decode(&turn)
	return turn
}

// output can be read while a process writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
