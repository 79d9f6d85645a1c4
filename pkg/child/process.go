package child

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

const (
	// grace is how long a process has to obey before it is told more firmly.
	grace = time.Second
	// drain is how long output is still read after its whole group was killed.
	drain = 2 * time.Second
)

// Process is a program that was started.
type Process struct {
	// Stdin is closed when the process ends, if not before.
	Stdin io.WriteCloser

	cmd     *exec.Cmd
	outputs []*os.File
	copying sync.WaitGroup
	done    chan struct{}
	err     error
}

// Start runs the program with further "NAME=value" variables, and copies its output to stdout and
// stderr. If it returns an error, nothing ran.
func (p Program) Start(stdout, stderr io.Writer, env ...string) (*Process, error) {
	proc := &Process{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent's death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := proc.start(p, stdout, stderr, env)
		if err != nil {
			started <- err
			return
		}
		defer close(proc.done)
		defer tether(proc.cmd.Process)()
		started <- nil
		proc.reap()
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", p.Command[0], err)
	}
	return proc, nil
}

func (p *Process) start(program Program, stdout, stderr io.Writer, env []string) (err error) {
	if p.cmd, err = program.command(env); err != nil {
		return err
	}
	// With pipes of our own, cmd.Wait returns at the exit, whoever still holds them.
	out, err := p.pipeTo(stdout)
	if err != nil {
		return err
	}
	defer out.Close()
	diagnostics, err := p.pipeTo(stderr)
	if err != nil {
		return err
	}
	defer diagnostics.Close()
	p.cmd.Stdout, p.cmd.Stderr = out, diagnostics
	if p.Stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	return p.cmd.Start()
}

// pipeTo returns the writing end of a pipe that is copied to dst until every writer has closed it.
func (p *Process) pipeTo(dst io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.outputs = append(p.outputs, r)
	p.copying.Go(func() {
		defer r.Close()
		_, _ = io.Copy(dst, r) // if dst gives up, the child finds its pipe closed
	})
	return w, nil
}

// reap waits for the exit and then for the output, which descendants may not hold open for long.
func (p *Process) reap() {
	p.err = p.cmd.Wait()
	kill := time.AfterFunc(grace, func() { killGroup(p.cmd.Process) })
	defer kill.Stop()
	// A descendant that left the group is out of reach.
	abandon := time.AfterFunc(grace+drain, func() {
		for _, output := range p.outputs {
			output.Close()
		}
	})
	defer abandon.Stop()
	p.copying.Wait()
}

// Done is closed once the process has exited and its output has been copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. It returns an *exec.ExitError unless the exit status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Terminate ends the whole group, with SIGTERM and at most a second later SIGKILL, and waits for Done.
func (p *Process) Terminate() {
	terminateGroup(p.cmd.Process)
	p.linger(context.Background())
	killGroup(p.cmd.Process)
	_ = p.cmd.Process.Kill() // in case it moved to another group
	<-p.done
}

// Stop ends a server: it closes Stdin, allows a second to exit unless ctx ends first, and terminates what is left.
func (p *Process) Stop(ctx context.Context) {
	p.Stdin.Close()
	p.linger(ctx)
	p.Terminate()
}

func (p *Process) linger(ctx context.Context) {
	select {
	case <-p.done:
	case <-ctx.Done():
	case <-time.After(grace):
	}
}
