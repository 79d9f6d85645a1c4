package fleet

import (
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/worker"
	memoryworker "github.com/reel/reel/services/memory-worker"
)

// Remembering gives the agent a memory's hook, and its tools to save and to search.
func (f *Fleet) Remembering(name string) {
	f.Agent.Tools = append(f.Agent.Tools, Idempotent(name+"_save"), Idempotent(name+"_search"))
	for i := len(f.Agent.Tools) - 2; i < len(f.Agent.Tools); i++ {
		f.Agent.Tools[i].Binding = bind(name)
	}
	f.Agent.Hooks = append(f.Agent.Hooks, events.Hook{Name: name, Use: name, Points: []events.Point{events.PointTurn}, Worker: new(bind(name))})
}

// Memory starts the workers of a memory.
func (p *Process) Memory(name string, backend plugin.Memory) *Process {
	memory, err := memoryworker.Start(name, backend, p.Bus, p.log(), quiet)
	must(p.fleet.t, err)
	p.stops = append(p.stops, memory.Stop)
	for _, service := range memory.Services(worker.Service{Name: name}) {
		p.serve(service.Kind, bind(name), worker.Service{Handle: service.Handle})
	}
	return p
}
