package main

import (
	"fmt"
	"os/exec"
	"time"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/proc"
)

// replay takes sessions that ran side by side, so that their commits are interleaved as in a real log.
func replay(l *lab) {
	s := l.serve(l.tempDir())
	steps := l.drive(tenSteps(l.replayed, 256), s.ask("default")).Steps
	s.stop()
	note("%s sessions of 10 steps of 1 KB, from process start to exit.", count(l.replayed))
	l.showReplays(s.data, l.replayed, steps, l.config(), l.write("prompt.yaml", fmt.Sprintf("include: [%q]\nagents: {default: {system: Be brief.}}", l.config())))
}

// showReplays times the replay of a data directory's sessions, and their backtest under
// the config that they ran on and under one that changes their prompt.
func (l *lab) showReplays(data string, sessions, steps int, same, changed string) {
	file, _ := l.export(data)
	header("Command", "From", "Time", "Steps/s", "CPU µs per step", "Peak memory")
	for _, c := range []struct {
		name      string
		flags     []string
		identical int
	}{
		{"`replay`", nil, sessions},
		{"`replay --against` the same config", []string{"--against", same}, sessions},
		{"`replay --against` another prompt", []string{"--against", changed, "--fail-on", "decision"}, 0},
	} {
		for _, from := range [][2]string{{"the store", "--all"}, {"a file", file}} {
			run := l.usualRun(fmt.Sprintf(" %d identical", c.identical), func() *exec.Cmd { return l.reel(data, append([]string{"replay", from[1]}, c.flags...)...) })
			row(c.name, from[0], duration(run.Took), rate(steps, run.Took), number(1e6*run.CPU.Seconds()/float64(steps)), mebibytes(run.Peak))
		}
	}
}

// usualRun returns the round of a command that took the median time.
func (l *lab) usualRun(output string, command func() *exec.Cmd) proc.Run {
	runs := map[time.Duration]proc.Run{}
	var times []time.Duration
	for range l.rounds {
		run := l.prints(output, command())
		runs[run.Took], times = run, append(times, run.Took)
	}
	return runs[load.Median(times)]
}
