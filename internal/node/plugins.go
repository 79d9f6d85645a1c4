package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/host"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
	memoryworker "github.com/reel/reel/services/memory-worker"
	modelworker "github.com/reel/reel/services/model-worker"
	"github.com/reel/reel/services/recorder"
	toolworker "github.com/reel/reel/services/tool-worker"
)

// hosts maps each kind of plugin that has instances to the service that runs them.
var hosts = map[plugin.Kind]string{
	plugin.KindModel: modelworker.Name, plugin.KindTool: toolworker.Name, plugin.KindCapability: toolworker.Name,
	plugin.KindHook: toolworker.Name, plugin.KindStrategy: toolworker.Name,
	plugin.KindMemory: memoryworker.Name, plugin.KindObserver: recorder.Name,
}

// isWorker reports whether a service does nothing but run plugins. The memory-worker also reads the log.
func isWorker(service string) bool { return service == modelworker.Name || service == toolworker.Name }

// plugins is the node's config and the plugins that it runs from it.
type plugins struct {
	current atomic.Pointer[generation]
	// mu orders reloads and the stop.
	mu       sync.Mutex
	stopped  bool
	retiring sync.WaitGroup
	// abandon cancels the calls that are still running on retired generations.
	retire  context.Context
	abandon context.CancelFunc
}

// generation is one config's plugins. A reload replaces it whole.
type generation struct {
	config *config.Config
	host   *host.Host
	// slots has one for each instance, and does not change after init.
	slots    map[string]*slot
	onStart  func(*host.Instance, error)
	stopping context.CancelFunc
	starting sync.WaitGroup
}

// slot is an instance on its way to being served.
type slot struct {
	instance *host.Instance
	routes   routes
	// offer is what it announces, but for its tools.
	offer protocol.Offer
	// tried is closed after the first try at starting it.
	tried chan struct{}

	mu sync.Mutex
	// Once it serves, providers has a worker for each capability, and workers one for each other address.
	workers, providers []*worker.Worker
	services           []worker.Service
	problem            error
	memory             *memoryworker.Memory
	// leave, if set, ends the announcement of the problem.
	leave func()
}

// initPlugins makes the instances that the node's services run. It starts nothing.
func (n *Node) initPlugins(cfg *config.Config) (_ *generation, err error) {
	if cfg == nil {
		cfg = &config.Config{}
	}
	g := &generation{config: cfg, slots: map[string]*slot{}}
	opts := host.Options{
		Log: n.opts.Logger, Secrets: n.opts.Secrets, Want: n.wants,
		OnStart: func(instance *host.Instance, err error) { g.onStart(instance, err) },
	}
	g.host, err = host.Init(cfg, opts)
	if cause := err; cause != nil && n.opts.Observe { // a signer's key, which only a server may have, must not stand in the way of an erasure
		opts.Want = func(p *config.Plugin) bool {
			manifest := p.Factory.Manifest
			return n.wants(p) && (manifest.Kind != plugin.KindObserver || manifest.Erases)
		}
		if g.host, err = host.Init(cfg, opts); err == nil {
			n.opts.Logger.Warn("observers that erase nothing are left to a server", "error", cause)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, instance := range g.host.Instances() {
		g.slots[instance.Config.Name] = &slot{instance: instance, tried: make(chan struct{})}
	}
	return g, nil
}

func (n *Node) wants(p *config.Plugin) bool {
	if manifest := p.Factory.Manifest; manifest.Pure() || n.opts.DryRun && !worker.Rehearses(manifest.Kind) ||
		!n.observes() && manifest.Kind == plugin.KindObserver {
		return false
	}
	return slices.Contains(n.opts.Services, hosts[p.Factory.Manifest.Kind]) && (!n.visiting() || !n.Roster.OnRoute(servedAt(p), "").Ready())
}

// servedAt returns an address that a plugin's workers beat on.
func servedAt(p *config.Plugin) protocol.Address {
	address := p.Address()
	if address.Kind == plugin.KindMemory { // it is served as tools and a hook, always together
		address.Kind = plugin.KindTool
	}
	return address
}

// startPlugins serves each plugin as soon as it has started, and keeps trying those that fail.
func (n *Node) startPlugins(g *generation) error {
	n.plugins.retire, n.plugins.abandon = context.WithCancel(context.Background())
	n.plugins.current.Store(g)
	if err := n.route(g, nil); err != nil {
		return err
	}
	g.onStart = func(instance *host.Instance, err error) { n.serve(g, g.slots[instance.Config.Name], err) }
	for _, s := range g.slots {
		// One with nothing to start need not wait behind one that is slow to.
		if _, slow := s.instance.Plugin.(plugin.Starter); !slow && len(s.instance.Config.Factory.Manifest.Requires) == 0 {
			n.serve(g, s, nil)
		}
	}
	var ctx context.Context
	ctx, g.stopping = context.WithCancel(context.Background())
	g.starting.Go(func() {
		for pause := time.Second; ; pause = min(2*pause, 30*time.Second) {
			err := g.host.Start(ctx)
			if err == nil || ctx.Err() != nil {
				return
			}
			n.opts.Logger.Warn("a plugin did not start", "error", err, "retry_in", pause)
			if !bus.Sleep(ctx, pause) {
				return
			}
		}
	})
	return nil
}

// Reload starts the plugins of a new config, and only then drains the old ones. If anything fails, nothing changes.
func (n *Node) Reload(ctx context.Context, cfg *config.Config) error {
	n.plugins.mu.Lock()
	defer n.plugins.mu.Unlock()
	if n.plugins.stopped {
		return errors.New("the process is stopping")
	}
	old := n.plugins.current.Load()
	g, err := n.initPlugins(cfg)
	if err != nil {
		return err
	}
	g.onStart = func(*host.Instance, error) {}
	if err = errors.Join(n.route(g, old), g.host.Start(ctx)); err == nil {
		for _, s := range g.slots {
			n.serve(g, s, nil)
			err = errors.Join(err, s.problem)
		}
	}
	if err != nil {
		return errors.Join(err, g.close(ctx))
	}
	n.plugins.current.Store(g)
	n.plugins.retiring.Go(func() { n.retire(old) })
	return nil
}

func (n *Node) retire(g *generation) {
	if err := g.close(n.plugins.retire); err != nil {
		n.opts.Logger.Warn("a plugin did not stop cleanly", "error", err)
	}
}

func (n *Node) stopPlugins(ctx context.Context) {
	n.plugins.mu.Lock()
	defer n.plugins.mu.Unlock()
	n.plugins.stopped = true
	defer n.plugins.abandon()
	defer context.AfterFunc(ctx, n.plugins.abandon)()
	n.retire(n.plugins.current.Load())
	n.plugins.retiring.Wait()
}

// close drains the generation's workers, and then stops its plugins. The generation may be nil.
func (g *generation) close(ctx context.Context) error {
	if g == nil {
		return nil
	}
	if g.stopping != nil {
		g.stopping()
		g.starting.Wait()
	}
	var callers []*worker.Worker
	for _, s := range g.slots {
		s.withdraw()
		callers = append(callers, s.workers...)
	}
	drain(ctx, callers)
	// A call in flight may yet need a capability, so each provider outlasts those that require it.
	for _, instance := range slices.Backward(g.host.Instances()) {
		s := g.slots[instance.Config.Name]
		if drain(ctx, s.providers); s.memory != nil {
			s.memory.Stop()
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return g.host.Close(ctx)
}

func drain(ctx context.Context, workers []*worker.Worker) {
	var drains sync.WaitGroup
	for _, w := range workers {
		drains.Go(func() { w.Drain(ctx) })
	}
	drains.Wait()
}

// ready waits for the slot's first try at starting, and returns what keeps it from serving.
func (s *slot) ready(ctx context.Context) error {
	select {
	case <-s.tried:
	case <-ctx.Done():
		return fmt.Errorf("%s is still starting", s.instance.Config.Address())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.problem != nil {
		return fmt.Errorf("%s is unavailable: %w", s.instance.Config.Address(), s.problem)
	}
	return nil
}

// await returns what the slot offers at an address, once it is ready.
func (s *slot) await(ctx context.Context, address protocol.Address) (protocol.Offer, error) {
	if err := s.ready(ctx); err != nil {
		return protocol.Offer{}, err
	}
	for _, service := range s.services {
		if service.Address == address {
			return service.Offer(), nil
		}
	}
	return protocol.Offer{}, fmt.Errorf("%s does not serve %s", s.instance.Config.Address(), address)
}
