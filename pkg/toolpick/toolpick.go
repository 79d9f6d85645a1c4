// Package toolpick holds what the hooks that single out tools have in common.
package toolpick

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/relevance"
)

// Patterns names tools. A * stands for any text, as in "files_*".
type Patterns []string

// Names returns those that are plain names, for a hook's Needs.
func (p Patterns) Names() []string {
	return slices.DeleteFunc(slices.Clone(p), func(pattern string) bool { return strings.ContainsAny(pattern, "*?[") })
}

// Check returns a *plugin.SettingError with the key if a pattern is malformed.
func (p Patterns) Check(key string) error {
	for i, pattern := range p {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return &plugin.SettingError{Key: fmt.Sprintf("%s[%d]", key, i), Problem: fmt.Sprintf("%.80q is not a tool's name, or a pattern such as files_*", pattern)}
		}
	}
	return nil
}

// Match reports whether any pattern matches the name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // Check has refused the malformed
		return matched
	})
}

// Cover is Match for a setting that stands for every tool when it is left out.
func (p Patterns) Cover(name string) bool { return len(p) == 0 || p.Match(name) }

// Settings are those of every hook that shows the model the most relevant tools.
type Settings struct {
	Limit  uint16   `json:"limit,omitzero" default:"8" jsonschema:"The most tools to choose, besides those under always. The default is 8."`
	Always Patterns `json:"always,omitzero" jsonschema:"Tools that are always shown. A * stands for any text."`
}

// Check returns a *plugin.SettingError if a setting is at fault.
func (s Settings) Check() error { return s.Always.Check("always") }

// Most returns the limit.
func (s Settings) Most() int { return int(cmp.Or(s.Limit, 8)) }

// Candidates returns the tools to choose from, or nil if they are few enough to show them all.
func (s Settings) Candidates(turn *plugin.Turn) []events.ToolSpec {
	candidates := slices.DeleteFunc(slices.Clone(turn.Tools), func(tool events.ToolSpec) bool { return s.Always.Match(tool.Name) })
	if len(candidates) <= s.Most() {
		return nil
	}
	return candidates
}

// Show returns the advice to show the candidates with the best scores above 0, and the tools that are always shown.
func (s Settings) Show(turn *plugin.Turn, candidates []events.ToolSpec, scores []float64, by string) events.Advice {
	chosen := map[string]bool{}
	for _, i := range relevance.Best(scores, 0, s.Most()) {
		chosen[candidates[i].Name] = scores[i] > 0
	}
	names := []string{}
	for _, tool := range turn.Tools {
		if chosen[tool.Name] || s.Always.Match(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	return events.Advice{Tools: names, Reason: fmt.Sprintf("%d of %d tools, chosen by %s", len(names), len(turn.Tools), by)}
}
