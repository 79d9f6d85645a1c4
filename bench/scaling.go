package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/proc"
)

func scaling(l *lab) {
	note("Each run has a new server. Its memory is the peak, above that of one at rest.")
	header("What grows", "From", "To", "Time", "CPU", "Memory", "Stored")
	l.showGrowth("Steps of 2 KB in each of 4 sessions", 100, func(n int) (load.Workload, int) {
		return load.Workload{Sessions: 4, AtOnce: 1, Steps: n, Size: 2048}, 1
	})
	l.showGrowth("Sessions, 64 at once", 300, func(n int) (load.Workload, int) { return tenSteps(n, 64), 1 })
	l.showGrowth("Sessions, all at once", 200, func(n int) (load.Workload, int) { return tenSteps(n, n), 1 })
	l.showGrowth("Tools of the agent, in 50 sessions", 100, func(n int) (load.Workload, int) { return tenSteps(50, 8), n })
	l.showGrowth("Bytes of each of 10 sessions' 2 results", 1_000_000, func(n int) (load.Workload, int) {
		return load.Workload{Sessions: 10, AtOnce: 1, Steps: 2, Size: n}, 1
	})
	note("A model is sent the whole history at each step, so ten times the steps is a hundred times the bytes sent.")
}

// cost is what a workload takes on a new server.
type cost struct {
	took, cpu      time.Duration
	memory, stored int64
}

// showGrowth runs what a size stands for, and then what ten times that size does.
func (l *lab) showGrowth(name string, size int, of func(size int) (_ load.Workload, tools int)) {
	size = max(1, size/l.shrink)
	a, b := l.costOf(of(size)), l.costOf(of(10*size))
	change := func(from, to, times string) string { return from + " to " + to + " (" + times + ")" }
	row(name, count(size), count(10*size),
		change(duration(a.took), duration(b.took), ratio(b.took, a.took)), change(duration(a.cpu), duration(b.cpu), ratio(b.cpu, a.cpu)),
		change(mebibytes(a.memory), mebibytes(b.memory), ratio(b.memory, a.memory)), change(megabytes(a.stored), megabytes(b.stored), ratio(b.stored, a.stored)))
}

func (l *lab) costOf(w load.Workload, tools int) (c cost) {
	l.apart(func(l *lab) {
		s := l.serve(l.tempDir(), "-c", l.config(), "-c", l.write("tools.yaml", withTools(tools)))
		idle := proc.Measure(s.Process)
		took := l.drive(w, s.ask("default")).Took
		s.awaitRecorder()
		busy := proc.Measure(s.Process)
		c = cost{took, busy.CPU - idle.CPU, busy.Peak - idle.Peak, sizeOf(s.data)}
	})
	return c
}

// withTools returns a layer of config that gives the default agent so many tools, of which the model calls the first.
func withTools(tools int) string {
	const tool = `%s: {use: http, url: "${MOCK_URL}/tools/lookup", description: Look up a key in table %d.,` +
		` parameters: {type: object, properties: {key%[2]d: {type: string}}}}`
	names, plugins := []string{"lookup"}, []string{}
	for i := 1; i < tools; i++ {
		names = append(names, fmt.Sprint("table", i))
		plugins = append(plugins, fmt.Sprintf(tool, names[i], i))
	}
	return fmt.Sprintf("plugins: {%s}\nagents: {default: {tools: [%s]}}", strings.Join(plugins, ", "), strings.Join(names, ", "))
}
