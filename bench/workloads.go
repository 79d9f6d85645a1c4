package main

import (
	"log"
	"slices"
	"time"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/proc"
)

// system is a runtime that is ready for sessions.
type system struct {
	ask       load.Ask
	processes []*proc.Process
	// stored returns the bytes that it has stored.
	stored func() int64
}

// outcome is one run of a workload.
type outcome struct {
	load.Result
	// cpu holds the time of each of the system's processes.
	cpu            []time.Duration
	memory, stored int64
}

// measure is a figure that is taken from an outcome.
type measure struct {
	name           string
	of             func(outcome) float64
	higherIsBetter bool
}

var (
	latency    = measure{"ms per step", func(o outcome) float64 { return milliseconds(o.PerStep) }, false}
	added      = measure{"ms added per step", latency.of, false}
	seconds    = measure{"seconds", func(o outcome) float64 { return o.Took.Seconds() }, false}
	throughput = measure{"steps/s", outcome.Rate, true}
	cpuPerStep = measure{"CPU ms per step", func(o outcome) float64 { return milliseconds(o.totalCPU()) / float64(o.Steps) }, false}
	memory     = measure{"memory (PSS), MiB", func(o outcome) float64 { return float64(o.memory) / (1 << 20) }, false}
	// A slow system may run fewer sessions in the window, so this is scaled to a fixed number of steps.
	storage = measure{"stored MB per 20,000 steps", func(o outcome) float64 { return float64(o.stored) / 1e6 * 20_000 / float64(o.Steps) }, false}
)

func (o outcome) totalCPU() (total time.Duration) {
	for _, cpu := range o.cpu {
		total += cpu
	}
	return total
}

func (m measure) median(outcomes []outcome) float64 {
	values := make([]float64, len(outcomes))
	for i, o := range outcomes {
		values[i] = m.of(o)
	}
	return load.Median(values)
}

// gain returns how many times better one figure is than another.
func (m measure) gain(figure, other float64) float64 {
	if m.higherIsBetter {
		return figure / other
	}
	return other / figure
}

type workload struct {
	load.Workload
	name, title string
	// measures starts with the one that the workload is known by.
	measures []measure
}

func (w workload) String() string { return w.name + ": " + w.title }

// tenSteps is sessions of ten steps of 1 KB.
func tenSteps(sessions, atOnce int) load.Workload {
	return load.Workload{Sessions: sessions, AtOnce: atOnce, Steps: 10, Size: 1024}
}

var workloads = []workload{
	{tenSteps(30, 1), "W1", "one at a time", []measure{latency}},
	{
		load.Workload{Sessions: 2000, AtOnce: 64, Steps: 10, Size: 1024, Window: 20 * time.Second},
		"W2", "64 at once", []measure{throughput, cpuPerStep, memory, storage},
	},
	{load.Workload{Sessions: 1, AtOnce: 1, Steps: 500, Size: 2048}, "W3", "one of 500 steps of 2 KB", []measure{seconds}},
	{
		load.Workload{Sessions: 3000, AtOnce: 512, Steps: 10, Size: 1024, Window: 40 * time.Second},
		"W4", "512 at once", []measure{throughput, cpuPerStep},
	},
	{
		load.Workload{Sessions: 320, AtOnce: 64, Steps: 10, Size: 1024, Window: 20 * time.Second, Delay: 100 * time.Millisecond},
		"W5", "64 at once, a model of 50 to 150 ms", []measure{added},
	},
}

// pick returns the workloads with those names, shrunk if the flags say so.
func (l *lab) pick(names ...string) (picked []workload) {
	for _, name := range names {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		expect(i >= 0, "there is no workload %q", name)
		w := workloads[i]
		if w.Sessions == 1 {
			w.Steps = max(1, w.Steps/l.shrink)
		}
		w.Sessions = max(1, w.Sessions/l.shrink)
		picked = append(picked, w)
	}
	return picked
}

// drive runs sessions, and checks their replies.
func (l *lab) drive(w load.Workload, ask load.Ask) load.Result {
	result := must(w.Run(l.ctx, ask))
	check(result.Check())
	return result
}

// measure warms a system up, and runs a workload on it.
func (l *lab) measure(w load.Workload, s system) (o outcome) {
	l.drive(tenSteps(max(min(w.AtOnce, w.Sessions), 10), w.AtOnce), s.ask)
	o.stored = -s.stored()
	for _, p := range s.processes {
		o.cpu = append(o.cpu, -proc.Measure(p).CPU)
	}
	o.Result = must(w.Run(l.ctx, s.ask))
	o.memory = proc.Measure(s.processes...).PSS
	o.stored += s.stored() // before the CPU, which then includes what the system had left to do
	for i, p := range s.processes {
		o.cpu[i] += proc.Measure(p).CPU
	}
	check(o.Check())
	return o
}

// contender is a way to start a system.
type contender struct {
	name  string
	start func(*lab) system
}

// race runs a workload on each contender in turn, round after round, so that a noisy minute hits them all.
// Every run has a fresh start. It returns each contender's outcomes.
func (l *lab) race(w workload, contenders []contender) [][]outcome {
	outcomes := make([][]outcome, len(contenders))
	for round := range l.rounds {
		for i, c := range contenders {
			l.apart(func(l *lab) {
				o := l.measure(w.Workload, c.start(l))
				log.Printf("%s, round %d, %s: %s %s", w.name, round+1, c.name, number(w.measures[0].of(o)), w.measures[0].name)
				outcomes[i] = append(outcomes[i], o)
			})
		}
	}
	return outcomes
}

// medians returns a measure's figure for each contender, and a row that shows them.
func (w workload) medians(m measure, outcomes [][]outcome) (figures []float64, cells []string) {
	cells = []string{w.String(), m.name}
	for _, of := range outcomes {
		figures, cells = append(figures, m.median(of)), append(cells, number(m.median(of)))
	}
	return figures, cells
}

// raceHeader starts the table of some races.
func raceHeader(contenders []contender, more ...string) {
	columns := []string{"Workload", "Measure"}
	for _, c := range contenders {
		columns = append(columns, c.name)
	}
	header(append(columns, more...)...)
}

func startReel(l *lab) system { return l.serve(l.tempDir()).system() }
