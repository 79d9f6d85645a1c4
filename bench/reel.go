package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/web"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// config returns the path of the benchmarks' config.
func (l *lab) config() string { return filepath.Join(l.root, "bench", "reel.yaml") }

// reel prepares a command on a data directory.
func (l *lab) reel(data string, args ...string) *exec.Cmd {
	cmd := l.command(l.binary, args...)
	cmd.Env = append(cmd.Env, "REEL_DATA="+data, "REEL_CONFIG="+l.config())
	return cmd
}

// prints runs a command whose output must hold a text.
func (l *lab) prints(text string, cmd *exec.Cmd) proc.Run {
	run := l.run(cmd)
	expect(strings.Contains(run.Output, text), "%s printed %.300q, which lacks %q", cmd, run.Output, text)
	return run
}

// export writes all of a data directory's sessions to a temporary file.
func (l *lab) export(data string, flags ...string) (path string, _ proc.Run) {
	file := must(os.Create(filepath.Join(l.tempDir(), "export.jsonl")))
	defer file.Close()
	cmd := l.reel(data, append([]string{"export", "--all"}, flags...)...)
	cmd.Stdout = file
	return file.Name(), l.run(cmd)
}

// server is a running "reel serve".
type server struct {
	*proc.Process
	lab       *lab
	url, data string
}

// launch starts a server, and does not wait for it.
func (l *lab) launch(name, data string, args ...string) *server {
	address := freeAddresses(1)[0]
	process := l.start(name, l.reel(data, append([]string{"serve", "--listen", address}, args...)...))
	return &server{process, l, "http://" + address, data}
}

// serve starts all services in one process, and waits until they are ready.
func (l *lab) serve(data string, flags ...string) *server {
	s := l.launch("reel", data, flags...)
	l.awaitURL(s.url+"/readyz", s.Process)
	return s
}

func (s *server) stop() { s.Stop(syscall.SIGTERM) }

func (s *server) get(path string) string { return string(must(web.Fetch(s.lab.ctx, s.url+path, nil))) }

// send sends a message, and returns its turn once that has the status that it should end with.
func (s *server) send(ctx context.Context, id, agent, content string, want events.Status) (protocol.Turn, error) {
	turn, err := web.Post[protocol.Turn](ctx, s.url+"/v1/sessions/"+id+"/messages?wait=true", map[string]string{"agent": agent, "content": content})
	if err == nil && turn.Status != want {
		err = fmt.Errorf("session %s is %s, and should be %s: %s", id, turn.Status, want, turn.Error)
	}
	return turn, err
}

// ask runs sessions of an agent.
func (s *server) ask(agent string) load.Ask {
	return func(ctx context.Context, id, prompt string) (string, error) {
		turn, err := s.send(ctx, id, agent, prompt, events.Completed)
		return turn.Reply, err
	}
}

func (s *server) system() system {
	return system{s.ask("default"), []*proc.Process{s.Process}, func() int64 {
		s.awaitRecorder()
		return sizeOf(s.data)
	}}
}

// metric returns the value of a metric that has no labels.
func (s *server) metric(name string) (value float64) {
	_, rest, found := strings.Cut(s.get("/metrics"), "\n"+name+" ")
	expect(found, "there is no metric %s", name)
	must(fmt.Sscan(rest, &value))
	return value
}

// awaitRecorder waits until every commit is indexed.
func (s *server) awaitRecorder() {
	s.lab.await(func() error {
		if lag := s.metric("reel_recorder_lag_commits"); lag != 0 {
			time.Sleep(200 * time.Millisecond) // a scrape costs the server CPU, which is being measured
			return fmt.Errorf("the recorder is %v commits behind", lag)
		}
		return nil
	}, s.Process)
}

// settle lets the server come to rest, with no connection of ours open.
func (s *server) settle() {
	s.awaitRecorder()
	web.Client.CloseIdleConnections()
	time.Sleep(time.Second)
}

// sizeOf returns the bytes of a file, or of those under a directory.
func sizeOf(path string) (size int64) {
	check(filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // a running server deletes files
				size += info.Size()
			}
		}
		return nil
	}))
	return size
}
