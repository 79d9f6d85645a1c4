package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/suggest"
)

// startOrder puts each plugin after all that provide what it requires. Of those that could go
// next, the highest priority does, and then the first in the config.
func startOrder(plugins []*config.Plugin) ([]*config.Plugin, error) {
	waiting := slices.Clone(plugins)
	slices.SortStableFunc(waiting, func(a, b *config.Plugin) int {
		return cmp.Compare(b.Factory.Manifest.Priority, a.Factory.Manifest.Priority)
	})
	ordered := make([]*config.Plugin, 0, len(plugins))
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(p *config.Plugin) bool { return blocker(p, waiting) == nil })
		if i < 0 {
			return nil, cycleError(waiting)
		}
		ordered = append(ordered, waiting[i])
		copy(waiting[1:], waiting[:i])
		waiting = waiting[1:]
	}
	return ordered, nil
}

// checkRequirements makes sure that each capability has one provider: in the config, or external.
func checkRequirements(cfg *config.Config) error {
	plugins, provided := cfg.Plugins, map[string]string{}
	var faults []error
	for _, p := range plugins {
		for _, capability := range p.Factory.Manifest.Provides {
			if other := provided[capability]; other != "" {
				faults = append(faults, p.Blame(fmt.Errorf("provides the capability %q, and so does %s", capability, other)))
			}
			provided[capability] = p.Name
		}
	}
	for _, p := range plugins {
		for _, capability := range p.Factory.Manifest.Requires {
			if provided[capability] == "" && !slices.Contains(cfg.External, capability) {
				hint := suggest.Hint(capability, slices.Sorted(maps.Keys(provided)))
				faults = append(faults, p.Blame(fmt.Errorf("requires the capability %q, which no enabled plugin provides%s", capability, hint)))
			}
		}
	}
	return errors.Join(faults...)
}

// needs says whether p requires a capability that other provides.
func needs(p, other *config.Plugin) bool {
	return slices.ContainsFunc(p.Factory.Manifest.Requires, func(capability string) bool {
		return slices.Contains(other.Factory.Manifest.Provides, capability)
	})
}

// blocker returns a waiting plugin that must start before p, or nil.
func blocker(p *config.Plugin, waiting []*config.Plugin) *config.Plugin {
	if len(p.Factory.Manifest.Requires) == 0 {
		return nil
	}
	if i := slices.IndexFunc(waiting, func(other *config.Plugin) bool { return needs(p, other) }); i >= 0 {
		return waiting[i]
	}
	return nil
}

// cycleError names a cycle among plugins that are all blocked.
func cycleError(waiting []*config.Plugin) error {
	var names []string
	p := waiting[0]
	for ; !slices.Contains(names, p.Name); p = blocker(p, waiting) {
		names = append(names, p.Name)
	}
	cycle := append(names[slices.Index(names, p.Name):], p.Name)
	return p.Blame(fmt.Errorf("the plugins require each other in a cycle: %s", strings.Join(cycle, " -> ")))
}
