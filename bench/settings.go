package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// settings is the flags.
type settings struct {
	cache, binary, airline string
	workloads, peers       []string

	rounds, repeats, shrink                         int
	streams, tokens, waiting, stored, replayed, big int
	soak                                            time.Duration
}

// quick is the flags that -quick stands for.
var quick = map[string]string{
	"rounds": "1", "repeats": "3", "shrink": "20", "streams": "50", "tokens": "50",
	"waiting": "500", "stored": "2000", "replayed": "200", "big": "500", "soak": "10s",
}

func parseSettings() (s settings) {
	small := flag.Bool("quick", false, "take small sizes for the flags that are not given, to see that everything works")
	flag.StringVar(&s.cache, "cache", filepath.Join(os.TempDir(), "reel-bench"), "the `directory` for the peers and all data, on the disk that is to be measured")
	flag.StringVar(&s.binary, "reel", "", "a `binary` to measure in place of this checkout's")
	flag.StringVar(&s.airline, "airline", "", "the `file` of Chat Completions transcripts that airline plays")
	workloads := flag.String("workloads", "W1,W2,W3,W4,W5", "the `workloads` of peers and topologies")
	peers := flag.String("peers", "Restate,DBOS", "the `peers` to compare with")
	flag.IntVar(&s.rounds, "rounds", 3, "the runs of each workload on each runtime")
	flag.IntVar(&s.repeats, "repeats", 9, "the runs of each short command or request")
	flag.IntVar(&s.shrink, "shrink", 1, "divide the size of W1 to W5, and of scaling, by this")
	flag.IntVar(&s.streams, "streams", 2000, "the sessions that stream at once")
	flag.IntVar(&s.tokens, "tokens", 750, "the tokens in each stream, at 50 a second")
	flag.IntVar(&s.waiting, "waiting", 100_000, "the sessions that wait for approval")
	flag.IntVar(&s.stored, "stored", 1_000_000, "the sessions in the large data directory")
	flag.IntVar(&s.replayed, "replayed", 5000, "the sessions of 10 steps to replay")
	flag.IntVar(&s.big, "big", 30_000, "the sessions, of 30 KB each, in the larger file")
	flag.DurationVar(&s.soak, "soak", 20*time.Minute, "how long the soak lasts")
	flag.Parse()

	flag.Visit(func(f *flag.Flag) { delete(quick, f.Name) })
	for name, value := range quick {
		if *small {
			check(flag.Set(name, value))
		}
	}
	if min(s.rounds, s.repeats, s.shrink, s.streams/10, s.tokens, s.waiting/10, s.stored, s.replayed, s.big/10) < 1 {
		fmt.Fprintln(os.Stderr, "Sizes must be positive, and -streams, -waiting and -big at least 10.")
		os.Exit(2)
	}
	s.workloads, s.peers = strings.Split(*workloads, ","), strings.Split(*peers, ",")
	return s
}
