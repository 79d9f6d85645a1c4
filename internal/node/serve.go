package node

import (
	"errors"
	"slices"

	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
	memoryworker "github.com/reel/reel/services/memory-worker"
	modelworker "github.com/reel/reel/services/model-worker"
	toolworker "github.com/reel/reel/services/tool-worker"
)

// serve puts a started instance to work, or notes why it did not start.
func (n *Node) serve(g *generation, s *slot, problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.services != nil {
		return
	}
	if s.problem == nil {
		defer close(s.tried)
	}
	defer n.announceProblem(s)
	if s.problem = problem; problem != nil {
		return
	}
	if s.instance.Config.Address().Kind == plugin.KindMemory {
		s.memory, s.problem = memoryworker.Start(s.instance.Config.Name, s.instance.Plugin.(plugin.Memory), n.broker.Bus, n.Client.Log, n.logger(memoryworker.Name))
		if s.problem != nil {
			return
		}
	}
	s.services = n.services(g, s)
	for _, service := range s.services {
		if service.DryRun = n.opts.DryRun; service.DryRun && !worker.Rehearses(service.Kind) {
			continue
		}
		w, err := worker.Serve(n.broker.Conn, service)
		if s.problem = errors.Join(s.problem, err); err == nil && service.Kind == plugin.KindCapability {
			s.providers = append(s.providers, w)
		} else if err == nil {
			s.workers = append(s.workers, w)
		}
	}
}

// announceProblem shows the fleet why an instance does not serve, in place of what it showed before.
func (n *Node) announceProblem(s *slot) {
	if s.withdraw(); s.problem != nil && s.services == nil {
		s.leave = presence.AnnounceUnstarted(n.broker.Bus, servedAt(s.instance.Config), s.offer, n.opts.Secrets.Redact(s.problem.Error()))
	}
}

func (s *slot) withdraw() {
	if s.leave != nil {
		s.leave()
		s.leave = nil
	}
}

// services returns what an instance serves: the contract of its kind first, then each capability that it provides, then its observer.
func (n *Node) services(g *generation, s *slot) (services []worker.Service) {
	settings, instance := s.instance.Config, s.instance.Plugin
	offer := s.offer
	base := worker.Service{
		Address: settings.Address(), Offer: func() protocol.Offer { return offer }, Routes: g.capabilityRoutes(),
		Concurrency: settings.Concurrency, RateLimit: settings.RateLimit, Redact: n.opts.Secrets.Redact, Log: n.opts.Logger,
	}
	switch base.Kind {
	case plugin.KindModel:
		services = append(services, modelworker.Service(base, instance.(plugin.Model)))
	case plugin.KindTool:
		services = append(services, base.WithTools(toolworker.Toolset(instance.(plugin.Tool), settings)))
	case plugin.KindHook:
		services = append(services, base.WithHook(instance.(plugin.Hook), offer.Points))
	case plugin.KindMemory:
		services = append(services, s.memory.Services(base)...)
	case plugin.KindStrategy:
		services = append(services, base.WithStrategy(instance.(plugin.Strategy)))
	}
	manifest := settings.Factory.Manifest
	for _, name := range manifest.Provides {
		service := base.WithTools(worker.Provided(instance.(plugin.Provider), name, slices.Contains(manifest.Idempotent, name)))
		service.Address = protocol.Address{Kind: plugin.KindCapability, Name: name}
		services = append(services, service)
	}
	if types := manifest.Subscribes; len(types) > 0 && n.observes() {
		if selective, ok := instance.(plugin.Selective); ok && selective.Subscribes() != nil {
			types = selective.Subscribes()
		}
		services = append(services, base.WithObserver(instance.(plugin.Observer), types))
	}
	return services
}

// capabilityRoutes keeps the generation's capability calls with its own providers.
func (g *generation) capabilityRoutes() map[string]string {
	routes := map[string]string{}
	for _, s := range g.slots {
		for _, name := range s.instance.Config.Factory.Manifest.Provides {
			routes[name] = s.routes.bound
		}
	}
	return routes
}
