// Package backtest decides a recorded session again under a candidate config, and says what would change.
//
// It compares decisions, not configs. The two runs are aligned by turn, step and call position,
// never by seq, since one new hook would shift every number. Where only the model's
// input changes, it notes that and goes on with the recorded reply.
package backtest

import (
	"errors"
	"fmt"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Candidate is what a backtest needs of a config. It holds no secret, so it can be sent to other replayers.
type Candidate struct {
	Name   string          `json:"name"`
	Agents []*config.Agent `json:"agents"`
	// Offers holds the plugins that the config itself describes.
	Offers map[string]protocol.Offer `json:"offers"`
	// Digests fingerprints each plugin's settings.
	Digests map[string]string `json:"digests"`
	// Gists holds what may be shown of each model's settings.
	Gists map[string]map[string]string `json:"gists"`
}

// NewCandidate takes a candidate from a config. It resolves no variable and starts no plugin.
func NewCandidate(name string, cfg *config.Config) *Candidate {
	c := &Candidate{
		Name: name, Agents: cfg.Agents, Offers: map[string]protocol.Offer{},
		Digests: map[string]string{}, Gists: map[string]map[string]string{},
	}
	for _, p := range cfg.Plugins {
		if offer, ok := agent.Described(cfg, p.Address()); ok && p.Address().Kind != plugin.KindMemory {
			c.Offers[p.Name] = offer
		}
		if c.Digests[p.Name] = p.Digest(); p.Address().Kind == plugin.KindModel {
			c.Gists[p.Name] = p.Gist()
		}
	}
	return c
}

// changes reports whether a plugin's settings are known to differ from those with the recorded digest.
func (c *Candidate) changes(name, recorded string) bool {
	return recorded != "" && c.Digests[name] != "" && recorded != c.Digests[name]
}

// define returns the definition that the candidate gives the agent of a recorded one.
// A plugin is as its dry-run worker says, or else the config, or else as it was.
func (b *Backtest) define(recorded *events.Agent) (*events.Agent, error) {
	cfg := &config.Config{Agents: b.Candidate.Agents}
	configured, err := agent.Pick(cfg, recorded.Name)
	if err != nil {
		return nil, fmt.Errorf("the candidate has no agent %q", recorded.Name)
	}
	return agent.Resolve(cfg, configured, func(address protocol.Address) (protocol.Offer, error) {
		if offer := b.Workers.Offer(address); offer != nil {
			return *offer, nil
		}
		if offer, ok := b.Candidate.Offers[address.Name]; ok {
			return offer, nil
		}
		if offer, ok := recordedOffer(recorded, address); ok {
			return offer, nil
		}
		return protocol.Offer{}, fmt.Errorf("%s %w", address, errUndescribed)
	})
}

// errUndescribed follows the name of a plugin that nothing describes.
var errUndescribed = errors.New("is not in the recording, and has no dry-run worker")

// recordedOffer returns what a plugin offered when a definition was logged.
func recordedOffer(recorded *events.Agent, address protocol.Address) (offer protocol.Offer, found bool) {
	take := func(b *events.Binding) bool {
		if b == nil || b.Plugin != address.Name {
			return false
		}
		offer.Use, offer.Version, offer.Timeout, offer.Retries, offer.Requires, offer.Price = b.Use, b.Version, b.Timeout, b.Retries, b.Requires, b.Price
		found = true
		return true
	}
	for _, a := range recorded.WithTeam() {
		switch address.Kind {
		case plugin.KindModel:
			take(a.FindModel(address.Name))
		case plugin.KindStrategy:
			take(a.Strategy.Worker)
		case plugin.KindHook:
			for _, hook := range a.Hooks {
				if take(hook.Worker) {
					offer.Points = hook.Points
				}
			}
		default:
			for _, tool := range a.Tools {
				if take(&tool.Binding) {
					offer.Tools = append(offer.Tools, plugin.ToolInfo{ToolSpec: tool.ToolSpec, Idempotent: tool.Idempotent, Probe: tool.Probe})
				}
			}
		}
		if found {
			break
		}
	}
	return offer, found
}
