// Package agent resolves an agent of a config into the definition that is logged with its turns.
package agent

import (
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/suggest"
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

// Described returns a plugin's offer if the config alone says all of it. A tool that describes itself has to be asked.
func Described(cfg *config.Config, address protocol.Address) (protocol.Offer, bool) {
	p := cfg.Plugin(address.Name)
	if p == nil || p.Address() != address || address.Kind == plugin.KindTool && !p.SingleTool() {
		return protocol.Offer{}, false
	}
	offer := p.Offer()
	if address.Kind == plugin.KindTool {
		offer.Tools = []plugin.ToolInfo{p.ToolInfo()}
	}
	return offer, true
}
