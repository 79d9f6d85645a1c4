package main

import (
	"time"

	"github.com/reel/reel/bench/internal/proc"
)

// soak keeps one server busy, and looks at it at rest between spells.
func soak(l *lab) {
	const spells = 10
	s := l.serve(l.tempDir())
	// The sessions are more than can start in the window, in which each of those at once takes a second or more.
	w := tenSteps(128*(1+int(l.soak.Seconds())/spells), 128)
	w.Delay, w.Window = 200*time.Millisecond, l.soak/spells
	note("128 sessions at once, of 10 steps of 1 KB, on a model of 100 to 300 ms.")
	header("After", "Sessions so far", "ms added per step", "Goroutines", "Open files", "Live heap", "Memory (PSS)", "Stored")
	sessions := 0
	for start, spell := time.Now(), 0; spell < spells; spell++ {
		result := l.drive(w, s.ask("default"))
		sessions += result.Steps / w.Steps
		s.settle()
		// The collector aims at twice the heap that was live when it last ran.
		live := int64(s.metric("go_memstats_next_gc_bytes") / (1 + s.metric("go_gc_gogc_percent")/100))
		row(time.Since(start).Round(time.Second).String(), count(sessions), number(milliseconds(result.PerStep)), count(int(s.metric("go_goroutines"))),
			count(int(s.metric("process_open_fds"))), mebibytes(live), mebibytes(proc.Measure(s.Process).PSS), megabytes(sizeOf(s.data)))
	}
}
