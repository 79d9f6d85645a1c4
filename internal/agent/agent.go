// Package agent resolves an agent of a config into the definition that is logged with its turns.
package agent

import (
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Catalog returns what is on offer at an address, or says why nothing is.
type Catalog func(protocol.Address) (protocol.Offer, error)

// Pick returns the agent of that name. With no name, that is "default" or else the only one.
func Pick(cfg *config.Config, name string) (*config.Agent, error) {
	if found := cfg.Agent(name); found != nil {
		return found, nil
	}
	if name == "" && len(cfg.Agents) == 1 {
		return cfg.Agents[0], nil
	}
	if name == "" {
		return Pick(cfg, "default")
	}
	var names []string
	for _, a := range cfg.Agents {
		names = append(names, a.Name)
	}
	if len(names) == 0 {
		return nil, protocol.Errorf(protocol.CodeInvalid, "the config has no agents")
	}
	return nil, protocol.Errorf(protocol.CodeInvalid, "there is no agent %.100q%s", name, suggest.Hint(name, names))
}

// Resolve binds an agent's model and tools to what the catalog offers.
func Resolve(a *config.Agent, catalog Catalog) (*events.Agent, error) {
	offer, err := catalog(protocol.Address{Kind: plugin.KindModel, Name: a.Model})
	if err != nil {
		return nil, err
	}
	resolved := &events.Agent{Name: a.Name, System: a.System, Model: offer.Bind(a.Model), Strategy: a.Strategy, MaxSteps: a.MaxSteps}
	var names []string
	owners := map[string]string{}
	for _, entry := range a.Tools {
		if offer, err = catalog(protocol.Address{Kind: plugin.KindTool, Name: entry}); err != nil {
			return nil, err
		}
		for _, info := range offer.Tools {
			if other, taken := owners[info.Name]; taken {
				return nil, protocol.Errorf(protocol.CodeInvalid, "agent %s gets the tool %q from both %s and %s", a.Name, info.Name, other, entry)
			}
			owners[info.Name], names = entry, append(names, info.Name)
			resolved.Tools = append(resolved.Tools, events.Tool{
				ToolSpec: info.ToolSpec, Binding: offer.Bind(entry), Idempotent: info.Idempotent,
				Approve: slices.Contains(a.Approve, entry) || slices.Contains(a.Approve, info.Name),
			})
		}
	}
	// A misspelt entry would let the tool that it was meant for run unasked.
	for _, entry := range a.Approve {
		if owners[entry] == "" && !slices.Contains(a.Tools, entry) {
			return nil, protocol.Errorf(protocol.CodeInvalid, "agent %s lists %q under approve, but has no such tool%s", a.Name, entry, suggest.Hint(entry, names))
		}
	}
	return resolved, nil
}

// Described returns a plugin's offer if the config alone says all of it. A tool that describes itself has to be asked.
func Described(cfg *config.Config, address protocol.Address) (protocol.Offer, bool) {
	p := cfg.Plugin(address.Name)
	if p == nil || address.Kind == plugin.KindTool && p.Description == "" && len(p.Parameters) == 0 {
		return protocol.Offer{}, false
	}
	offer := p.Offer()
	if address.Kind == plugin.KindTool {
		offer.Tools = []plugin.ToolInfo{p.ToolInfo()}
	}
	return offer, true
}
