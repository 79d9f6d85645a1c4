// Package node assembles services into a process. "reel serve kernel" is a node with one service,
// and "reel run" is a node with nearly all of them around an embedded server: the code is the same.
package node

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/services/gateway"
	"github.com/reel/reel/services/kernel"
	memoryworker "github.com/reel/reel/services/memory-worker"
	modelworker "github.com/reel/reel/services/model-worker"
	"github.com/reel/reel/services/recorder"
	"github.com/reel/reel/services/replayer"
	toolworker "github.com/reel/reel/services/tool-worker"
)

// Services lists every service.
var Services = []string{kernel.Name, modelworker.Name, toolworker.Name, memoryworker.Name, recorder.Name, replayer.Name, gateway.Name}

// ReadsConfig reports whether any of the services uses a config, if there is one.
func ReadsConfig(services []string) bool {
	return NeedsConfig(services) || slices.Contains(services, recorder.Name)
}

// DryRunServices lists those that can run in dry-run.
var DryRunServices = []string{modelworker.Name, toolworker.Name, memoryworker.Name, replayer.Name}

// NeedsConfig reports whether any of the services cannot do without a config.
func NeedsConfig(services []string) bool {
	return slices.ContainsFunc(services, func(name string) bool { return name == gateway.Name || name == memoryworker.Name || isWorker(name) })
}

// Options says what a node runs.
type Options struct {
	Broker    broker.Options
	Factories *registry.Registry
	// Config may be nil unless NeedsConfig.
	Config   *config.Config
	Services []string
	// Guest marks a passing command. On an outside server, it brings only what the fleet there lacks.
	Guest bool
	// Observe has a guest bring its config's observers, which it otherwise leaves to a server.
	Observe bool
	// DryRun has its workers serve backtests in place of live work.
	DryRun bool
	// MaxRunning is the kernel's limit on sessions with work in flight.
	MaxRunning int
	// Retention says where the kernel archives sessions, and when.
	Retention retention.Policy
	Logger    *slog.Logger
	// Secrets collects the plugins' secrets.
	Secrets *secret.Set
	// Metrics, if set, takes the services' metrics.
	Metrics prometheus.Registerer
}

// Node is a running set of services.
type Node struct {
	// Client has no log in a node of workers alone, which need no right to read it.
	Client  *client.Client
	Roster  *presence.Roster
	Machine *session.Machine

	opts    Options
	broker  *broker.Broker
	plugins plugins
	// stops undoes each step of Start.
	stops []func(context.Context)
}

// Start connects and starts the services. ctx bounds the start alone.
func Start(ctx context.Context, opts Options) (*Node, error) {
	n := &Node{opts: opts, Machine: session.NewMachine(opts.Factories)}
	if err := n.start(ctx); err != nil {
		n.Stop(ctx)
		return nil, err
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) (err error) {
	// A config's faults come first, before anything is created. Only a fleet's guest must ask what to bring.
	var first *generation
	if !n.visiting() {
		if first, err = n.initPlugins(n.opts.Config); err != nil {
			return err
		}
	}
	if n.broker, err = broker.Connect(n.opts.Broker); err != nil {
		return errors.Join(err, first.close(ctx))
	}
	n.onStop(n.broker.Close)
	n.Client = &client.Client{Bus: n.broker.Bus, Resolve: n.resolve, ResolveModel: n.resolveModel, Models: n.models, StoreFault: n.broker.StoreFault}
	if err = n.startCore(ctx); err == nil && n.visiting() {
		n.Roster.Settle()
		first, err = n.initPlugins(n.opts.Config)
	}
	if err != nil {
		return errors.Join(err, first.close(ctx))
	}
	n.stops = append(n.stops, n.stopPlugins)
	return n.startPlugins(first)
}

// startCore starts the services that run no plugin.
func (n *Node) startCore(ctx context.Context) (err error) {
	b := n.broker.Bus
	if n.Roster, err = presence.Watch(b, nil); err != nil {
		return err
	}
	n.onStop(n.Roster.Close)
	if !n.opts.Guest && !slices.ContainsFunc(n.opts.Services, func(name string) bool { return !isWorker(name) }) {
		return nil
	}
	if n.Client.Log, err = sessionlog.Open(ctx, b); err != nil {
		return err
	}
	if err := n.Client.Log.CheckTruncation(ctx); err != nil {
		n.opts.Logger.Error("the log may be damaged", "error", err)
	}
	if n.runs(recorder.Name) {
		n.startRecorder(ctx)
	}
	if n.runs(kernel.Name) {
		if !n.opts.Guest && !n.broker.Embedded() && !n.Client.Log.KnownToSync() {
			n.opts.Logger.Warn("cannot ask the NATS server whether it has sync_interval: always; without that, a power cut loses acknowledged events")
		}
		policy := n.opts.Retention
		policy.Anywhere = n.opts.Guest || n.broker.Embedded()
		if n.broker.Embedded() {
			policy.DataDir = n.opts.Broker.DataDir
		}
		k, err := kernel.Start(kernel.Options{
			Bus: b, Log: n.Client.Log, Machine: n.Machine, Logger: n.logger(kernel.Name), Guest: n.opts.Guest, MaxRunning: n.opts.MaxRunning,
			Retention: policy, Metrics: n.opts.Metrics,
		})
		if err != nil {
			return err
		}
		n.onStop(k.Stop)
	}
	if n.runs(replayer.Name) {
		stop, err := n.Replayer().Serve()
		if err != nil {
			return err
		}
		n.onStop(stop)
	}
	if n.runs(gateway.Name) {
		beacon, err := presence.Announce(b, gateway.Name, false)
		if err != nil {
			return err
		}
		n.onStop(beacon.Leave)
	}
	return nil
}

// handoverTries is how often a recorder may fail to start unremarked, as it does while a data directory's server changes hands.
const handoverTries = 10

// startRecorder runs a recorder as soon as no other process has the directory, and has the first try behind it when it returns.
func (n *Node) startRecorder(ctx context.Context) {
	opts := recorder.Options{
		Bus: n.broker.Bus, Log: n.Client.Log, Dir: filepath.Join(n.opts.Broker.DataDir, "recorder"), Logger: n.logger(recorder.Name), Guest: n.opts.Guest,
		Metrics: n.opts.Metrics,
	}
	r, err := recorder.Start(ctx, opts)
	ctx, cancel := context.WithCancel(context.Background())
	var standby sync.WaitGroup
	standby.Go(func() {
		for failures := 0; err != nil; {
			pause := 100 * time.Millisecond
			if errors.Is(err, recorder.ErrLocked) {
				failures = 0
			} else if failures++; failures > handoverTries {
				opts.Logger.Warn("the recorder cannot start yet", "error", err)
				pause = 2 * time.Second
			}
			if !bus.Sleep(ctx, pause) {
				return
			}
			r, err = recorder.Start(ctx, opts)
		}
	})
	n.onStop(func() {
		cancel()
		if standby.Wait(); r != nil {
			r.Stop()
		}
	})
}

// Replayer returns a replayer of the node's stored sessions.
func (n *Node) Replayer() *replayer.Replayer {
	return &replayer.Replayer{Bus: n.broker.Bus, Log: n.Client.Log, Machine: n.Machine}
}

// observes reports whether the node runs observers.
func (n *Node) observes() bool { return !n.opts.Guest || n.opts.Observe }

// visiting reports whether the node is a guest on an outside server.
func (n *Node) visiting() bool { return n.opts.Guest && n.opts.Broker.URL != "" }

func (n *Node) runs(service string) bool {
	if !slices.Contains(n.opts.Services, service) {
		return false
	}
	if n.visiting() && presence.Anyone(n.broker.Bus, service) {
		n.Roster.Settle()
		return !slices.ContainsFunc(n.Roster.Services(service), func(s presence.Service) bool { return !s.Guest })
	}
	return true
}

func (n *Node) logger(service string) *slog.Logger { return n.opts.Logger.With("service", service) }

func (n *Node) onStop(stop func()) { n.stops = append(n.stops, func(context.Context) { stop() }) }

// Stop lets the workers finish what they have started, unless ctx ends first, and then stops the rest.
func (n *Node) Stop(ctx context.Context) {
	for _, stop := range slices.Backward(n.stops) {
		stop(ctx)
	}
	n.stops = nil
}
