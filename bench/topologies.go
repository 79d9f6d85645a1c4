package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/bench/internal/proc"
)

// services is those that a turn passes through, and the recorder.
var services = []string{"gateway", "kernel", "model-worker", "tool-worker", "recorder"}

func topologies(l *lab) {
	contenders := []contender{
		{"One process", startReel},
		{"Separate processes", func(l *lab) system { return l.startFleet(1) }},
		{"Those, on three NATS servers", func(l *lab) system { return l.startFleet(3) }},
	}
	raceHeader(contenders)
	var busiest [][]outcome
	for _, w := range l.pick(l.workloads...) {
		outcomes := l.race(w, contenders)
		for _, m := range w.measures {
			_, cells := w.medians(m, outcomes)
			row(cells...)
		}
		if w.name == "W4" {
			busiest = outcomes[1:]
		}
	}
	if busiest != nil {
		showShares(contenders[1:], busiest)
	}
}

// showShares says what bounds a fleet: where its CPU goes, and how much of the machine's it takes.
func showShares(fleets []contender, outcomes [][]outcome) {
	header("CPU ms per step on W4", fleets[0].name, fleets[1].name)
	show := func(m measure) { row(m.name, number(m.median(outcomes[0])), number(m.median(outcomes[1]))) }
	for i, name := range append(slices.Clone(services), "NATS, all servers") {
		show(measure{name: name, of: func(o outcome) float64 {
			if o.cpu = o.cpu[i:]; i < len(services) {
				o.cpu = o.cpu[:1]
			}
			return cpuPerStep.of(o)
		}})
	}
	show(measure{name: "Cores in use, without the mock and the clients", of: func(o outcome) float64 { return o.totalCPU().Seconds() / o.Took.Seconds() }})
}

// startFleet starts NATS servers, and a process for each service. The services come first in its processes.
func (l *lab) startFleet(servers int) system {
	data := l.tempDir()
	urls, brokers := l.startNATS(servers, data)
	var fleet []*server
	var processes []*proc.Process
	for _, name := range services {
		s := l.launch(name, data+"/"+name, name, "--nats", urls)
		fleet, processes = append(fleet, s), append(processes, s.Process)
	}
	processes = append(processes, brokers...)
	for _, s := range fleet {
		l.awaitURL(s.url+"/readyz", processes...)
	}
	return system{fleet[0].ask("default"), processes, func() int64 {
		fleet[len(fleet)-1].awaitRecorder()
		return sizeOf(data)
	}}
}

// startNATS starts servers of the version that reel embeds, as a cluster if there are several.
func (l *lab) startNATS(servers int, data string) (urls string, processes []*proc.Process) {
	binary, addresses := l.build(".", "github.com/nats-io/nats-server/v2", "nats-server"), freeAddresses(2*servers)
	clients, routes := addresses[:servers], addresses[servers:]
	for i := range servers {
		name := fmt.Sprint("nats-", i)
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream {store_dir: %q, sync_interval: always}\n", name, clients[i], data+"/"+name)
		if servers > 1 {
			config += fmt.Sprintf("cluster {name: bench, listen: %q, routes: [\"nats://%s\"]}\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		processes = append(processes, l.start(name, l.command(binary, "-c", l.write("nats.conf", config))))
	}
	return "nats://" + strings.Join(clients, ",nats://"), processes
}
