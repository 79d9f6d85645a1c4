// Command bench builds reel, measures it beside Restate and DBOS and feature by feature, and prints Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

type benchmark struct {
	name, title string
	run         func(*lab)
}

var benchmarks = []benchmark{
	{"peers", "Beside Restate and DBOS", comparePeers},
	{"replay", "Replay and backtest", replay},
	{"startup", "Start-up", startup},
	{"interfaces", "Through each interface", interfaces},
	{"streaming", "Streaming", streaming},
	{"waiting", "Waiting for approval", waiting},
	{"stored", "Many sessions stored: restarts and queries", storedQueries},
	{"stored-load", "Many sessions stored: W1 and W4", storedWorkloads},
	{"stored-all", "Many sessions stored: reading them all", storedAudit},
	{"scaling", "Ten times as much", scaling},
	{"files", "Large files", files},
	{"topologies", "Separate processes, and a cluster", topologies},
	{"airline", "Recorded conversations", airline},
	{"soak", "Soak", soak},
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: go run -C bench . [FLAG...] [NAME...]\n\nWith no name, it runs them all:")
	for _, b := range benchmarks {
		fmt.Fprintf(os.Stderr, "  %-13s%s\n", b.name, b.title)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func main() {
	log.SetFlags(log.Ltime)
	debug.SetGCPercent(400) // the mock and the clients share the cores with what they measure
	flag.Usage = usage
	settings := parseSettings()
	var chosen []benchmark
	for _, name := range flag.Args() {
		i := slices.IndexFunc(benchmarks, func(b benchmark) bool { return b.name == name })
		if i < 0 {
			fmt.Fprintf(os.Stderr, "There is no benchmark %q.\n", name)
			usage()
			os.Exit(2)
		}
		chosen = append(chosen, benchmarks[i])
	}
	if len(chosen) == 0 {
		chosen = benchmarks
	}
	if !runAll(settings, chosen) {
		os.Exit(1)
	}
}

// runAll goes on after a benchmark that fails, and reports whether none did.
func runAll(settings settings, chosen []benchmark) (passed bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	passed = true
	attempt := func(l *lab, name string, work func(*lab)) {
		if err := l.try(work); err != nil {
			log.Printf("%s failed: %v", name, err)
			passed = false
		}
	}
	attempt(&lab{ctx: ctx, settings: settings}, "the set-up", func(l *lab) {
		l.setUp()
		fmt.Printf("Measured on %d cores, with %s.\n", runtime.NumCPU(), runtime.Version())
		for i := 0; i < len(chosen) && ctx.Err() == nil; i++ {
			start := time.Now()
			fmt.Printf("\n## %s\n", chosen[i].title)
			attempt(l, chosen[i].name, chosen[i].run)
			log.Printf("%s took %s", chosen[i].name, time.Since(start).Round(time.Second))
		}
	})
	return passed
}
