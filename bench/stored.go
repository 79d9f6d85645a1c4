package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/seed"
)

// largeDir returns the data directory of many sessions, each of one tool call. It is made once, and kept in the cache.
func (l *lab) largeDir() string {
	dir := filepath.Join(l.cache, fmt.Sprint("stored-", l.stored))
	if _, err := os.Stat(dir); err != nil {
		log.Printf("writing %s sessions to %s", count(l.stored), dir)
		partial := l.tempDir()
		check(seed.Fill(l.ctx, partial, seed.Plan{Config: l.config(), Sessions: l.stored, Steps: 1, Size: 200}))
		check(os.Rename(partial, dir))
		debug.FreeOSMemory()
	}
	log.Println("waiting for the recorder to index them")
	s := l.serve(dir)
	s.awaitRecorder()
	s.stop()
	syscall.Sync()
	log.Println("they are indexed")
	return dir
}

func storedQueries(l *lab) {
	data := l.largeDir()
	note("%s sessions or a few more, in %s.", count(l.stored), megabytes(sizeOf(data)))
	header("Start, until ready", "Time", "Memory (PSS)", "Aim")
	restart := func(after string) (s *server) {
		took := timed(func() { s = l.serve(data) })
		row(after, duration(took), mebibytes(proc.Measure(s.Process).PSS), "5 s")
		return s
	}
	s := restart("After SIGTERM")
	l.drive(tenSteps(10, 10), s.ask("default"))
	s.Stop(syscall.SIGKILL)
	s = restart("After writes and kill -9")
	s.settle()

	id, user := seed.ID(l.stored/2), seed.User(l.stored/2)
	word := strings.Fields(mock.Order{ID: id, Size: 200}.Result(0))[1]
	queries := []query{
		{"show " + id, "sessions/" + id + "/events", "sessions/" + id, "lookup"},
		{"sessions -n 100", "sessions", "sessions", "completed"},
		{"sessions --user " + user, "sessions?user=" + user, "sessions?user=" + user, user},
		{"sessions --status failed", "sessions?status=failed", "sessions?status=failed", ""},
		{"sessions --text " + id, "sessions?text=" + id, "sessions?text=" + id, id},
		{"sessions -n 100 --text " + word, "sessions?text=" + word, "sessions?text=" + word, "completed"},
		{"sessions -n 100 --tool lookup", "sessions?tool=lookup", "sessions?tool=lookup", "completed"},
		{"usage --by agent", "usage?by=agent", "usage", ""},
		{"usage --by label:imported", "usage?by=label:imported", "", "transcript"},
		{"usage --by user --user " + user, "usage?by=user&user=" + user, "", user},
		{"failures", "failures", "", ""},
	}
	command := func(q query) string {
		return duration(l.usualRun(q.want, func() *exec.Cmd { return l.reel(data, strings.Fields(q.command)...) }).Took)
	}
	rows, console := make([][]string, len(queries)), s.signIn()
	for i, q := range queries {
		rows[i] = []string{"`" + q.command + "`", duration(l.median(func() { s.shows(q.want, "/v1/"+q.path) })), "", command(q)}
		if q.page != "" {
			rows[i][2] = console.time(q.page, q.want)
		}
	}
	s.stop()
	header("Query, with an aim of 100 ms", "HTTP", "Console", "Command, beside a server", "Command alone")
	for i, q := range queries {
		row(append(rows[i], command(q))...)
	}
}

// query is one question in each interface's terms, and a text that its answer holds.
type query struct{ command, path, page, want string }

// storedWorkloads adds its sessions to the directory, which so grows a little with each run.
func storedWorkloads(l *lab) {
	data := l.largeDir()
	start := func(beside ...string) func(*lab) system {
		return func(l *lab) system {
			s := l.serve(data)
			l.cleanUp(s.stop)
			if s.settle(); beside != nil {
				l.keepRunning(data, beside...)
			}
			return s.system()
		}
	}
	backtest := []string{"replay", "--all", "--against", l.config(), "--fail-on", "none"}
	contenders := []contender{
		{"Empty log", startReel},
		{count(l.stored) + " stored", start()},
		{"And a backtest of them", start(backtest...)},
		{"And that at `--full-speed`", start(append(backtest, "--full-speed")...)},
	}
	note("The aim is to stay within 20%% of an empty log, which is 0.80x.")
	raceHeader(contenders)
	for _, w := range l.pick("W1", "W4") {
		m := w.measures[0]
		figures, cells := w.medians(m, l.race(w, contenders))
		for i := 1; i < len(figures); i++ {
			cells[2+i] += " (" + ratio(m.gain(figures[i], figures[0]), 1) + ")"
		}
		row(cells...)
	}
}

// keepRunning runs a command on a data directory again and again until the clean-up, and gives it a head start.
func (l *lab) keepRunning(data string, args ...string) {
	background := *l
	var stop context.CancelFunc
	background.ctx, stop = context.WithCancel(l.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for background.ctx.Err() == nil {
			if _, err := proc.Time(background.reel(data, args...)); err != nil && background.ctx.Err() == nil {
				log.Fatalf("the figures are void, since what was to run beside them failed: %v", err)
			}
		}
	}()
	l.cleanUp(func() {
		stop()
		<-done
	})
	time.Sleep(2 * time.Second)
}

func storedAudit(l *lab) {
	data := l.largeDir()
	header("Command, with the embedded server", "Time", "Peak memory")
	show := func(name string, run proc.Run) { row("`"+name+"`", duration(run.Took), mebibytes(run.Peak)) }
	show("verify --all", l.prints(" 0 damaged", l.reel(data, "verify", "--all")))
	show("replay --all", l.prints(" 0 diverged", l.reel(data, "replay", "--all")))
	export := l.reel(data, "export", "--all")
	export.Stdout = io.Discard
	show("export --all", l.run(export))
}
