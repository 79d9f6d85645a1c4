package main

import (
	"path/filepath"
	"time"

	"github.com/reel/reel/bench/internal/load"
)

func startup(l *lab) {
	example, data := filepath.Join(l.root, "examples", "support", "reel.yaml"), l.tempDir()
	runExample := func(data string) {
		l.prints("walnut desk lamp", l.reel(data, "run", "-c", example, "Where is order 1042?"))
	}
	header("From process start to exit", "Time", "Aim")
	row("`reel --help`", duration(l.median(func() { l.prints("Usage", l.reel(data, "--help")) })), "30 ms")
	row("`reel run` on the example, in a new data directory", duration(l.median(func() { runExample(l.tempDir()) })), "150 ms")
	row("`reel run` on the example, in one that has been used", duration(l.median(func() { runExample(data) })), "150 ms")
	row("`reel config check`", duration(l.median(func() { l.run(l.reel(data, "config", "check", "-c", example)) })), "")
	var starts []time.Duration
	for range l.repeats {
		l.apart(func(l *lab) { starts = append(starts, timed(func() { l.serve(l.tempDir()) })) })
	}
	row("`reel serve`, until it is ready", duration(load.Median(starts)), "")
}
