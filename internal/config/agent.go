package config

import (
	"slices"

	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// mention is a name in an agent's entry.
type mention struct {
	name string
	at   position
	path string
}

func (b *builder) addAgent(entry *node) {
	keys, path := agentDefaults, "agents."+entry.key
	if enabled, _ := b.enabled("agents", entry, "model"); !enabled || !b.decode(entry, path, shapes().agent, &keys) {
		return
	}
	one := func(key, name string) mention {
		at, path := entry.follow(path, []string{key})
		return mention{name, at, path}
	}
	each := func(key string, names []string) (mentions []mention) {
		for i, item := range entry.get(key).values() {
			mentions = append(mentions, mention{names[i], item.position, joinKey(path, key)})
		}
		return mentions
	}
	agent := &Agent{
		Name: entry.key, Model: keys.Model, System: keys.System, MaxSteps: int(keys.MaxSteps),
		Strategy: events.Strategy{Use: keys.Strategy},
	}
	if agent.MaxSteps == 0 {
		b.refuse(one("max_steps", ""), "must be at least 1")
	}
	if model := one("model", keys.Model); b.isDisabled(model.name) {
		b.refuse(model, "the model %q is disabled at %s", model.name, b.disabled[model.name].get("enabled").position)
	} else {
		b.checkKind(model, plugin.KindModel)
	}
	if !entry.get("strategy").isNull() {
		agent.Strategy = b.strategy(one("strategy", keys.Strategy))
	} else if p := b.plugins[keys.Strategy]; p != nil && p.Factory.Manifest.Kind == plugin.KindStrategy {
		agent.Strategy = b.strategy(one("strategy", keys.Strategy))
	}
	listed := map[string]bool{}
	for _, tool := range each("tools", keys.Tools) {
		if listed[tool.name] {
			b.refuse(tool, "%.80q is listed twice", tool.name)
		} else if !b.isDisabled(tool.name) {
			b.checkKind(tool, plugin.KindTool)
			agent.Tools = append(agent.Tools, tool.name)
		}
		listed[tool.name] = true
	}
	for _, tool := range each("approve", keys.Approve) {
		if b.checkApproval(tool, listed, keys.Tools) {
			agent.Approve = append(agent.Approve, tool.name)
		}
	}
	b.config.Agents = append(b.config.Agents, agent)
}

func (b *builder) refuse(m mention, format string, args ...any) { b.add(m.at, m.path, format, args...) }

// isDisabled is false for a name that is also external: a worker elsewhere has taken the entry's place.
func (b *builder) isDisabled(name string) bool { return b.disabled[name] != nil && !b.external[name] }

// checkKind makes sure that a name is that of a plugin of the kind, or an external one.
func (b *builder) checkKind(m mention, kind plugin.Kind) {
	p, configured := b.plugins[m.name]
	switch {
	case p != nil && p.Factory.Manifest.Kind != kind:
		b.refuse(m, "%q is a %s, not a %s", m.name, p.Factory.Manifest.Kind, kind)
	case !configured && !b.external[m.name] && !b.full():
		b.refuse(m, "there is no %s %.80q%s; if a worker outside this config serves it, list it under \"external\"",
			kind, m.name, suggest.Hint(m.name, append(b.namesOf(kind), b.config.External...)))
	}
}

func (b *builder) namesOf(kind plugin.Kind) (names []string) {
	for _, p := range b.config.Plugins {
		if p.Factory.Manifest.Kind == kind {
			names = append(names, p.Name)
		}
	}
	return names
}

// strategy resolves the name of an entry under plugins, or else of a factory.
func (b *builder) strategy(m mention) events.Strategy {
	p, configured := b.plugins[m.name]
	if p != nil && p.Factory.Manifest.Kind == plugin.KindStrategy {
		strategy := events.Strategy{Use: p.Factory.Manifest.Name}
		if len(p.settings.children) > 0 {
			strategy.Settings = p.convert(&converter{})
		}
		return strategy
	}
	factories := slices.DeleteFunc(b.registry.Names(), func(name string) bool {
		factory, _ := b.registry.Lookup(name)
		return factory.Manifest.Kind != plugin.KindStrategy
	})
	switch {
	case b.disabled[m.name] != nil:
		b.refuse(m, "the strategy %q is disabled at %s", m.name, b.disabled[m.name].get("enabled").position)
	case slices.Contains(factories, m.name):
		if settings, err := b.registry.Settings(m.name); err != nil {
			b.refuse(m, "%v", err)
		} else if required := settings.Shape.Required; len(required) > 0 {
			b.refuse(m, "%q needs the setting %q: give it an entry under plugins, and name that", m.name, required[0])
		}
	case configured:
		b.checkKind(m, plugin.KindStrategy)
	case !b.full():
		b.refuse(m, "there is no strategy %.80q%s", m.name, suggest.Hint(m.name, append(b.namesOf(plugin.KindStrategy), factories...)))
	}
	return events.Strategy{Use: m.name}
}

// checkApproval makes sure that a name is one of an agent's tools, or "<entry>_<tool>" for one that
// describes itself. It returns false for a tool that is disabled.
func (b *builder) checkApproval(m mention, listed map[string]bool, tools []string) bool {
	if listed[m.name] || b.full() {
		return !b.isDisabled(m.name)
	}
	refusal := func() *Error {
		return m.at.errorf(m.path, "%.80q is not one of the agent's tools%s", m.name, suggest.Hint(m.name, tools))
	}
	_, isEntry := b.plugins[m.name]
	disabled := false
	for i := len(m.name) - 2; i > 0 && !isEntry; i-- {
		owner := m.name[:i]
		if m.name[i] != '_' || !listed[owner] {
			continue
		}
		switch p := b.plugins[owner]; {
		case b.isDisabled(owner):
			disabled = true
		case p == nil:
			return true
		case p.Description == "" && p.Parameters == nil:
			p.unlessToolset = append(p.unlessToolset, refusal())
			return true
		}
	}
	if !disabled {
		b.faults = append(b.faults, refusal())
	}
	return false
}
