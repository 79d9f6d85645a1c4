package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/gateway"
	"github.com/reel/reel/services/kernel"
)

// announceWait is how long a message waits for a plugin that nobody has announced yet.
const announceWait = 3 * time.Second

// resolve returns an agent's definition, bound to the plugins that would serve it now.
func (n *Node) resolve(ctx context.Context, name string) (*events.Agent, error) {
	g := n.plugins.current.Load()
	configured, err := agent.Pick(g.config, name)
	if err != nil {
		return nil, err
	}
	return agent.Resolve(g.config, configured, func(address protocol.Address) (protocol.Offer, error) { return n.offer(ctx, g, address) })
}

func (n *Node) resolveModel(ctx context.Context, name string) (events.Binding, error) {
	g := n.plugins.current.Load()
	if p := g.config.Plugin(name); (p == nil || p.Address().Kind != plugin.KindModel) && !slices.Contains(g.config.External, name) {
		return events.Binding{}, protocol.Errorf(protocol.CodeInvalid, "the config has no model %.80q", name)
	}
	offer, err := n.offer(ctx, g, protocol.Address{Kind: plugin.KindModel, Name: name})
	return offer.Bind(name), err
}

// models returns the bindings of the node's own models that have a route.
func (n *Node) models() (bindings []events.Binding) {
	for name, s := range n.plugins.current.Load().slots {
		if s.offer.Route != "" && s.instance.Config.Factory.Manifest.Kind == plugin.KindModel {
			bindings = append(bindings, s.offer.Bind(name))
		}
	}
	return bindings
}

func (n *Node) offer(ctx context.Context, g *generation, address protocol.Address) (protocol.Offer, error) {
	if s := g.slots[address.Name]; s != nil {
		return s.await(ctx, address)
	}
	return n.announced(ctx, g, address)
}

// announced returns the offer of a plugin that runs elsewhere.
func (n *Node) announced(ctx context.Context, g *generation, address protocol.Address) (protocol.Offer, error) {
	ctx, cancel := context.WithTimeout(ctx, announceWait)
	defer cancel()
	for {
		changed := n.Roster.Changed()
		if w := n.workerFor(address); w != nil {
			return w.Offer, nil
		}
		// A fleet's work can wait in the log for its worker. In a data directory, only the worker knows its route.
		if offer, ok := agent.Described(g.config, address); ok && !n.broker.Embedded() {
			return offer, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			for _, w := range n.Roster.Unstarted() {
				if w.Name == address.Name {
					return protocol.Offer{}, fmt.Errorf("%s is unavailable: %s", address, w.Problem)
				}
			}
			return protocol.Offer{}, fmt.Errorf("no worker has announced %s", address)
		}
	}
}

func (n *Node) workerFor(address protocol.Address) *presence.Worker {
	return n.Roster.Find(address, func(w *presence.Worker) bool { return !w.Guest && !w.Dry })
}

// Started waits until each of the node's plugins has had its first try at starting.
func (n *Node) Started(ctx context.Context) {
	for _, s := range n.plugins.current.Load().slots {
		_ = s.ready(ctx)
	}
}

// Ready returns what keeps the node from doing its job. With a gateway, that is serving a message sent now.
func (n *Node) Ready(ctx context.Context) error {
	if !n.broker.Conn.IsConnected() {
		return errors.New("not connected to NATS")
	}
	if err := n.broker.StoreFault(); err != nil {
		return err
	}
	g := n.plugins.current.Load()
	if !slices.Contains(n.opts.Services, gateway.Name) {
		for _, s := range g.slots {
			if err := s.ready(ctx); err != nil {
				return err
			}
		}
		return nil
	}
	if len(n.Roster.Services(kernel.Name)) == 0 {
		return errors.New("no kernel is alive")
	}
	if _, err := n.Client.Log.End(ctx); err != nil {
		return fmt.Errorf("the log does not answer: %w", err)
	}
	// One team's missing tool must not take the gateway away from every other agent.
	var problems []error
	for _, configured := range g.config.Agents {
		_, err := agent.Resolve(g.config, configured, func(address protocol.Address) (protocol.Offer, error) {
			if s := g.slots[address.Name]; s != nil {
				return s.await(ctx, address)
			}
			if w := n.workerFor(address); w.Ready() {
				return w.Offer, nil
			}
			return protocol.Offer{}, fmt.Errorf("no worker serves %s", address)
		})
		if err == nil {
			return nil
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}
