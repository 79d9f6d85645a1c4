package config

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Adviser is a strategy or hook of an agent.
type Adviser struct {
	Name string
	// InWorker says that a worker announces it. Otherwise it is pure, and the rest describes it.
	InWorker bool
	Use      string
	Settings jsontext.Value
	Points   []events.Point
}

// adviser resolves the name of an entry under plugins, of something external, or else of a pure
// factory. What a pure one needs joins the agent. It returns false for one that is disabled or at fault.
func (b *builder) adviser(agent *Agent, m mention, kind plugin.Kind) (Adviser, bool) {
	p, configured := b.plugins[m.name]
	switch {
	case b.isDisabled(m.name):
		return Adviser{}, false
	case p != nil && p.Factory.Manifest.Kind == kind && p.Factory.Manifest.Pure():
		var settings jsontext.Value
		if len(p.settings.children) > 0 {
			settings = p.convert(&converter{})
		}
		return b.pure(agent, m, p.Factory, settings, p.Blame)
	case configured || b.external[m.name]:
		b.checkKind(m, kind)
		return Adviser{Name: m.name, InWorker: true}, true
	}
	factories := slices.DeleteFunc(b.registry.Names(), func(name string) bool {
		factory, _ := b.registry.Lookup(name)
		return factory.Manifest.Kind != kind
	})
	if !slices.Contains(factories, m.name) {
		if !b.full() {
			b.refuse(m, "there is no %s %.80q%s", kind, m.name, suggest.Hint(m.name, append(b.namesOf(kind), factories...)))
		}
		return Adviser{}, false
	}
	factory, _ := b.registry.Lookup(m.name)
	switch settings, err := b.registry.Settings(m.name); {
	case err != nil:
		b.refuse(m, "%v", err)
	case len(settings.Shape.Required) > 0:
		b.refuse(m, "%q needs the setting %q: give it an entry under plugins, and name that", m.name, settings.Shape.Required[0])
	case factory.Manifest.InWorker:
		b.refuse(m, "%q runs in a worker: give it an entry under plugins, and name that", m.name)
	default:
		return b.pure(agent, m, factory, nil, func(err error) *Error { return m.at.errorf(m.path, "%s: %v", m.name, err) })
	}
	return Adviser{}, false
}

// pure makes an instance of a pure plugin, which checks its settings and tells its needs.
func (b *builder) pure(agent *Agent, m mention, factory plugin.Factory, settings jsontext.Value, blame func(error) *Error) (Adviser, bool) {
	if b.faulty(m.name) {
		return Adviser{}, false
	}
	needs, err := needsOf(factory, settings)
	if err != nil {
		b.faults = append(b.faults, blame(err))
		return Adviser{}, false
	}
	for _, model := range needs.Models {
		b.addModel(agent, mention{model, m.at, m.path + "." + m.name})
	}
	for _, other := range needs.Agents {
		if b.checkAgent(mention{other, m.at, m.path + "." + m.name}) {
			agent.Peers = append(agent.Peers, other)
		}
	}
	for _, tool := range needs.Tools {
		b.checkToolName(mention{tool, m.at, m.path + "." + m.name})
	}
	adviser := Adviser{Name: m.name, Use: factory.Manifest.Name, Settings: settings, Points: factory.Manifest.Points}
	if needs.Points != nil {
		adviser.Points = needs.Points
	}
	return adviser, true
}

// checkToolName refuses a name that no tool can have, since a rule with a misspelt one would silently never apply.
func (b *builder) checkToolName(m mention) {
	known := slices.Clone(b.config.External)
	for _, entry := range slices.Concat(b.config.root.get("plugins").values(), b.config.root.get("agents").values()) {
		known = append(known, entry.key)
	}
	if !slices.ContainsFunc(known, func(name string) bool {
		p := b.plugins[name]
		return name == m.name || strings.HasPrefix(m.name, name+"_") && (p == nil || !p.SingleTool())
	}) {
		b.refuse(m, "there is no tool %.80q%s", m.name, suggest.Hint(m.name, known))
	}
}

// faulty reports whether a plugin's entry has a fault already, which init would only repeat.
func (b *builder) faulty(name string) bool {
	return slices.ContainsFunc(b.faults, func(err error) bool {
		fault, ok := errors.AsType[*Error](err)
		return ok && strings.HasPrefix(fault.Key+".", "plugins."+name+".")
	})
}

func needsOf(factory plugin.Factory, settings jsontext.Value) (needs plugin.Needs, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in init: %v", cause)
		}
	}()
	instance, err := factory.New(plugin.Env{Name: factory.Manifest.Name}, settings)
	if needer, ok := instance.(plugin.Needer); ok && err == nil {
		needs = needer.Needs()
	}
	return needs, err
}
