package fleet

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/services/kernel"
	modelworker "github.com/reel/reel/services/model-worker"
	"github.com/reel/reel/services/recorder"
)

var quiet = slog.New(slog.DiscardHandler)

// Process is some services on one connection. Its methods start them, and return the process.
type Process struct {
	*natstest.Link
	fleet   *Fleet
	stops   []func()
	stopped sync.Once
}

// Process returns a process with no services yet, which stops with the test.
func (f *Fleet) Process() *Process {
	p := &Process{Link: f.Server.Link(), fleet: f}
	f.t.Cleanup(p.Stop)
	return p
}

// Stop stops the services, which say goodbye, and cancels the calls that they are running.
func (p *Process) Stop() {
	p.stopped.Do(func() {
		for _, stop := range slices.Backward(p.stops) {
			stop()
		}
		_ = p.Conn.Flush() // it fails if the process has crashed
		p.Conn.Close()
	})
}

// Crash ends the process as others would see it end under kill -9: nothing more leaves it.
func (p *Process) Crash() {
	p.Cut()
	p.Conn.Close()
	go p.Stop()
}

func (p *Process) log() *sessionlog.Log {
	log, err := sessionlog.Open(p.fleet.Context(), p.Bus)
	must(p.fleet.t, err)
	return log
}

// Kernel starts a kernel.
func (p *Process) Kernel(adjust ...func(*kernel.Options)) *Process {
	opts := kernel.Options{Bus: p.Bus, Log: p.log(), Machine: p.fleet.Machine, Logger: quiet}
	for _, change := range adjust {
		change(&opts)
	}
	k, err := kernel.Start(opts)
	must(p.fleet.t, err)
	p.stops = append(p.stops, k.Stop)
	return p
}

// Recorder starts a recorder.
func (p *Process) Recorder(dir string) *Process {
	r, err := recorder.Start(p.fleet.Context(), recorder.Options{Bus: p.Bus, Log: p.log(), Dir: dir, Logger: quiet})
	must(p.fleet.t, err)
	p.stops = append(p.stops, r.Stop)
	return p
}

// Model starts a worker for the agent's model.
func (p *Process) Model(model Model) *Process {
	return p.serve(plugin.KindModel, bind(ModelName), modelworker.Service(worker.Service{}, model))
}

// Tool starts a worker for a tool.
func (p *Process) Tool(tool events.Tool, run Run) *Process {
	return p.serve(plugin.KindTool, tool.Binding, worker.Service{Handle: worker.ToolHandler(Toolset(tool, run))})
}

func (p *Process) serve(kind plugin.Kind, binding events.Binding, service worker.Service) *Process {
	service.Address, service.Log = protocol.Address{Kind: kind, Name: binding.Plugin}, quiet
	service.Offer = func() protocol.Offer { return protocol.Offer{Route: binding.Route, Timeout: binding.Timeout} }
	w, err := worker.Serve(p.Conn, service)
	must(p.fleet.t, err)
	p.stops = append(p.stops, func() {
		over, cancel := context.WithCancel(context.Background())
		cancel()
		w.Drain(over)
	})
	return p
}
