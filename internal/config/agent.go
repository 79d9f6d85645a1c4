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
		Description: keys.Description, MaxDepth: int(keys.MaxDepth), Budget: keys.Budget, ApprovalTimeout: keys.ApprovalTimeout,
	}
	if agent.MaxSteps == 0 {
		b.refuse(one("max_steps", ""), "must be at least 1")
	}
	b.checkModel(one("model", keys.Model))
	for _, model := range each("models", keys.Models) {
		b.addModel(agent, model)
	}
	strategy := one("strategy", keys.Strategy)
	if b.isDisabled(strategy.name) {
		b.refuse(strategy, "the strategy %q is disabled at %s", strategy.name, b.disabled[strategy.name].get("enabled").position)
	}
	if p := b.plugins[strategy.name]; entry.get("strategy").isNull() && (p == nil || p.Factory.Manifest.Kind != plugin.KindStrategy) {
		agent.Strategy = Adviser{Name: strategy.name, Use: strategy.name}
	} else {
		agent.Strategy, _ = b.adviser(agent, strategy, plugin.KindStrategy)
	}
	b.addHooks(agent, each("hooks", keys.Hooks), keys.Shrink)
	listed := map[string]bool{}
	for _, tool := range each("tools", keys.Tools) {
		if listed[tool.name] {
			b.refuse(tool, "%.80q is listed twice", tool.name)
		} else if b.namesAgent(tool.name) {
			if b.checkAgent(tool) {
				agent.Tools, agent.Children, agent.Peers = append(agent.Tools, tool.name), append(agent.Children, tool.name), append(agent.Peers, tool.name)
			}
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
	b.checkBudget(agent, one("budget", ""))
	b.config.Agents = append(b.config.Agents, agent)
}

func (b *builder) checkModel(m mention) {
	if b.isDisabled(m.name) {
		b.refuse(m, "the model %q is disabled at %s", m.name, b.disabled[m.name].get("enabled").position)
	} else {
		b.checkKind(m, plugin.KindModel)
	}
}

func (b *builder) addModel(agent *Agent, m mention) {
	if m.name != agent.Model && !slices.Contains(agent.Models, m.name) {
		b.checkModel(m)
		agent.Models = append(agent.Models, m.name)
	}
}

func (b *builder) addHooks(agent *Agent, hooks []mention, shrink bool) {
	has := func(name string) bool {
		return slices.ContainsFunc(agent.Hooks, func(h Adviser) bool { return h.Name == name })
	}
	for _, m := range hooks {
		if has(m.name) {
			b.refuse(m, "%.80q is listed twice", m.name)
		} else if hook, ok := b.adviser(agent, m, plugin.KindHook); ok {
			agent.Hooks = append(agent.Hooks, hook)
		}
	}
	// It goes last, so that the agent's own hooks have the first try at an overflow.
	if factory, ok := b.registry.Lookup("shrink"); ok && shrink && !has("shrink") {
		agent.Hooks = append(agent.Hooks, Adviser{Name: "shrink", Use: "shrink", Points: factory.Manifest.Points})
	}
}

// namesAgent reports whether a name in a list of tools is an agent's. A plugin of the same name comes first.
func (b *builder) namesAgent(name string) bool {
	_, isPlugin := b.plugins[name]
	return !isPlugin && !b.external[name] && b.disabled[name] == nil && b.config.root.get("agents").get(name) != nil
}

// checkAgent makes sure that a name is that of an enabled agent.
func (b *builder) checkAgent(m mention) bool {
	agents := b.config.root.get("agents")
	entry := agents.get(m.name)
	if entry == nil {
		var names []string
		for _, other := range agents.values() {
			names = append(names, other.key)
		}
		b.refuse(m, "there is no agent %.80q%s", m.name, suggest.Hint(m.name, names))
		return false
	}
	before := len(b.faults)
	enabled, _ := b.enabled("agents", entry, "model")
	if b.faults = b.faults[:before]; !enabled { // the entry's own faults are reported with it
		b.refuse(m, "the agent %q is disabled", m.name)
	}
	return enabled
}

// checkBudget refuses a limit that would never be reached.
func (b *builder) checkBudget(agent *Agent, m mention) {
	for _, limit := range []events.Spend{agent.Budget.Turn, agent.Budget.Session} {
		if limit.Steps < 0 || limit.Tokens < 0 || limit.Cost < 0 || limit.Time < 0 {
			b.refuse(m, "must not be negative")
		}
		for _, name := range append([]string{agent.Model}, agent.Models...) {
			if p := b.plugins[name]; limit.Cost > 0 && p != nil && p.Price == nil {
				b.refuse(m, "limits cost, so the model %q needs a price", name)
				return
			}
		}
	}
}

func (b *builder) refuse(m mention, format string, args ...any) { b.add(m.at, m.path, format, args...) }

// isDisabled is false for a name that is also external: a worker elsewhere has taken the entry's place.
func (b *builder) isDisabled(name string) bool { return b.disabled[name] != nil && !b.external[name] }

// checkKind makes sure that a name is that of a plugin of the kind, or an external one.
func (b *builder) checkKind(m mention, kind plugin.Kind) {
	p, configured := b.plugins[m.name]
	switch {
	case p != nil && p.Factory.Manifest.Kind == plugin.KindMemory && (kind == plugin.KindTool || kind == plugin.KindHook):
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
	// A team's worker names its tools as it likes. The name is checked when the agent is resolved.
	if !isEntry && !disabled && slices.ContainsFunc(tools, func(entry string) bool { return b.external[entry] }) {
		return true
	}
	if !disabled {
		b.faults = append(b.faults, refusal())
	}
	return false
}
