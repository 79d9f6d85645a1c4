package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/web"
)

// lab is where a benchmark runs. As in a test, a step that fails ends the benchmark, and what it has made is cleaned up.
type lab struct {
	settings
	ctx context.Context
	// root is reel's checkout, and work this run's own directory.
	root, work string
	mockURL    string
	cleanups   []func()
}

// failure is the panic that ends a benchmark.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// try runs work in a lab of its own, cleans that up, and returns why it failed.
func (l *lab) try(work func(*lab)) (err error) {
	inner := *l
	inner.cleanups = nil
	defer func() {
		for _, cleanup := range slices.Backward(inner.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work(&inner)
	return nil
}

// apart runs a part of a benchmark whose processes and files must be gone before the next.
func (l *lab) apart(work func(*lab)) { check(l.try(work)) }

func (l *lab) cleanUp(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *lab) setUp() {
	l.root = strings.TrimSpace(l.run(l.command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/reel/reel")).Output)
	l.cache = must(filepath.Abs(l.cache))
	check(os.MkdirAll(l.cache, 0o755))
	l.work = l.cache
	l.work = l.tempDir()
	if l.mockURL = l.host(mock.Handler()); l.binary == "" {
		l.binary = l.build(".", "./cmd/reel", "reel")
	}
}

// build builds a package of the module in a directory of the checkout, once in a run.
func (l *lab) build(module, pkg, name string) string {
	binary := filepath.Join(l.work, name)
	if _, err := os.Stat(binary); err != nil {
		log.Println("building", name)
		cmd := l.command("go", "build", "-C", filepath.Join(l.root, module), "-o", binary, pkg)
		cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
		l.run(cmd)
	}
	return binary
}

func (l *lab) tempDir() string {
	dir := must(os.MkdirTemp(l.work, "run"))
	l.cleanUp(func() { _ = os.RemoveAll(dir) })
	check(os.Chmod(dir, 0o755)) // PostgreSQL may run as another user
	return dir
}

// write makes a temporary file, and returns its path.
func (l *lab) write(name, text string) string {
	path := filepath.Join(l.tempDir(), name)
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// host serves a handler on loopback, and returns its URL.
func (l *lab) host(handler http.Handler) string {
	server := httptest.NewServer(handler)
	l.cleanUp(server.Close)
	return server.URL
}

// command prepares a program. The caller's own settings for reel are kept from it.
func (l *lab) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "REEL_") || strings.HasPrefix(v, "OTEL_") })
	cmd.Env = append(cmd.Env, "MOCK_URL="+l.mockURL, "REEL_TOKEN="+web.Token)
	return cmd
}

// run runs a command that must succeed.
func (l *lab) run(cmd *exec.Cmd) proc.Run { return must(proc.Time(cmd)) }

// start starts a process, which is killed at the clean-up.
func (l *lab) start(name string, cmd *exec.Cmd) *proc.Process {
	p := must(proc.Start(name, cmd))
	l.cleanUp(func() { p.Stop(syscall.SIGKILL) })
	return p
}

// patience allows for a recorder that has to index a large log again.
const patience = 30 * time.Minute

// await waits until ready succeeds, for as long as the processes that it depends on are running.
func (l *lab) await(ready func() error, processes ...*proc.Process) {
	for start := time.Now(); ; time.Sleep(min(2*time.Millisecond+time.Since(start)/100, time.Second)) {
		err := ready()
		if err == nil {
			return
		}
		for _, p := range processes {
			ended, cause := p.Ended()
			expect(!ended, "%s has ended: %v", p.Name, errors.Join(cause, err))
		}
		expect(l.ctx.Err() == nil && time.Since(start) < patience, "gave up waiting: %v", err)
	}
}

// awaitURL waits until a GET succeeds.
func (l *lab) awaitURL(url string, processes ...*proc.Process) {
	l.await(func() error {
		_, err := web.Fetch(l.ctx, url, nil)
		return err
	}, processes...)
}

// median returns the usual time of something short.
func (l *lab) median(work func()) time.Duration {
	times := make([]time.Duration, l.repeats)
	for i := range times {
		times[i] = timed(work)
	}
	return load.Median(times)
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// freeAddresses returns distinct loopback addresses that nothing listens on.
func freeAddresses(count int) (addresses []string) {
	for range count {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
