package agent

import (
	"encoding/json/jsontext"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// taskSchema is the arguments of an agent that is called as a tool.
const taskSchema = `{"type":"object","properties":{"task":{"type":"string","minLength":1,` +
	`"description":"What the agent should do. It sees nothing else of this conversation."}},"required":["task"]}`

// Resolve binds an agent's plugins, and those of every agent that it can reach, to what the catalog offers.
func Resolve(cfg *config.Config, a *config.Agent, catalog Catalog) (*events.Agent, error) {
	r := resolver{cfg, catalog}
	resolved, err := r.agent(a)
	for team := slices.Clone(a.Peers); len(team) > 0 && err == nil; team = team[1:] {
		if resolved.Member(team[0]) != nil {
			continue
		}
		peer := cfg.Agent(team[0])
		var member *events.Agent
		member, err = r.agent(peer)
		resolved.Team, team = append(resolved.Team, member), append(team, peer.Peers...)
	}
	if err != nil {
		return nil, err
	}
	return resolved, nil
}

type resolver struct {
	config  *config.Config
	catalog Catalog
}

func (r resolver) agent(a *config.Agent) (*events.Agent, error) {
	resolved := &events.Agent{Name: a.Name, System: a.System, MaxSteps: a.MaxSteps, Budget: a.Budget, ApprovalTimeout: a.ApprovalTimeout}
	if len(a.Peers) > 0 {
		resolved.MaxDepth = a.MaxDepth
	}
	for i, name := range append([]string{a.Model}, a.Models...) {
		offer, err := r.catalog(protocol.Address{Kind: plugin.KindModel, Name: name})
		if err != nil {
			return nil, err
		}
		if i == 0 {
			resolved.Model = offer.Bind(name)
		} else {
			resolved.Models = append(resolved.Models, offer.Bind(name))
		}
	}
	strategy, err := r.adviser(plugin.KindStrategy, a.Strategy)
	if err != nil {
		return nil, err
	}
	resolved.Strategy = events.Strategy{Use: strategy.Use, Settings: strategy.Settings, Worker: strategy.Worker}
	for _, adviser := range a.Hooks {
		hook, err := r.adviser(plugin.KindHook, adviser)
		if err != nil {
			return nil, err
		}
		resolved.Hooks = append(resolved.Hooks, hook)
	}
	resolved.Tools, err = r.tools(a)
	return resolved, err
}

func (r resolver) adviser(kind plugin.Kind, a config.Adviser) (events.Hook, error) {
	if !a.InWorker {
		return events.Hook{Name: a.Name, Points: a.Points, Use: a.Use, Settings: a.Settings}, nil
	}
	offer, err := r.catalog(protocol.Address{Kind: kind, Name: a.Name})
	if err == nil && kind == plugin.KindHook && len(offer.Points) == 0 { // a policy that is never asked would allow everything
		err = protocol.Errorf(protocol.CodeInvalid, "the hook %s announces no point at which to consult it", a.Name)
	}
	return events.Hook{Name: a.Name, Points: offer.Points, Use: a.Name, Worker: new(offer.Bind(a.Name))}, err
}

func (r resolver) tools(a *config.Agent) (tools []events.Tool, err error) {
	var names []string
	owners := map[string]string{}
	for _, entry := range a.Tools {
		var offer protocol.Offer
		child := slices.Contains(a.Children, entry)
		if child {
			spec := events.ToolSpec{Name: entry, Description: r.config.Agent(entry).Description, Parameters: jsontext.Value(taskSchema)}
			offer = protocol.Offer{Use: "agent", Tools: []plugin.ToolInfo{{ToolSpec: spec}}}
		} else if offer, err = r.catalog(protocol.Address{Kind: plugin.KindTool, Name: entry}); err != nil {
			return nil, err
		}
		for _, info := range offer.Tools {
			if other, taken := owners[info.Name]; taken {
				return nil, protocol.Errorf(protocol.CodeInvalid, "agent %s gets the tool %q from both %s and %s", a.Name, info.Name, other, entry)
			}
			owners[info.Name], names = entry, append(names, info.Name)
			tools = append(tools, events.Tool{
				ToolSpec: info.ToolSpec, Binding: offer.Bind(entry), Idempotent: info.Idempotent, Probe: info.Probe, Agent: child,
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
	return tools, nil
}
