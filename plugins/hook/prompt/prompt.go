// Package prompt is the hook that adds sections to the system prompt.
package prompt

import (
	"context"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/expr"
	"github.com/reel/reel/pkg/plugin"
)

type settings struct {
	Sections []section `json:"sections,omitzero" jsonschema:"Added to the system prompt, in order."`
	Labels   []string  `json:"labels,omitzero" jsonschema:"The session's labels to show as the user's preferences, such as language."`
}

type section struct {
	Text string `json:"text" jsonschema:"What to add."`
	When string `json:"when,omitzero" jsonschema:"A CEL condition, checked at the start of each turn."`
}

type hook struct {
	settings
	conditions []*expr.Expression
}

// Factory returns the "prompt" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "prompt", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn},
		Summary: "Adds sections, and preferences from the session's labels, to the system prompt.",
	}, newHook)
}

func newHook(_ plugin.Env, s settings) (*hook, error) {
	if len(s.Sections)+len(s.Labels) == 0 {
		return nil, &plugin.SettingError{Key: "sections", Problem: `give "sections", "labels" or both`}
	}
	h := &hook{settings: s}
	for i, section := range s.Sections {
		when, err := expr.OnTurn.Condition(fmt.Sprintf("sections[%d].when", i), section.When)
		if err != nil {
			return nil, err
		}
		h.conditions = append(h.conditions, when)
	}
	return h, nil
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	var parts, used []string
	facts := expr.About(turn)
	for i, when := range h.conditions {
		if holds, err := when.Holds(facts); err != nil {
			return events.Advice{}, fmt.Errorf("sections[%d]: %w", i, err)
		} else if holds {
			parts, used = append(parts, strings.TrimSpace(h.Sections[i].Text)), append(used, fmt.Sprintf("sections[%d]", i))
		}
	}
	var preferences []string
	for _, name := range h.Labels {
		if value, ok := turn.Labels[name]; ok { // quoted, so that a label cannot pass for a section
			preferences, used = append(preferences, fmt.Sprintf("- %s: %q", name, value)), append(used, "the label "+name)
		}
	}
	if len(preferences) > 0 {
		parts = append(parts, "The user's preferences:\n"+strings.Join(preferences, "\n"))
	}
	if len(used) == 0 {
		used = []string{"no section applies"}
	}
	return events.Advice{Section: new(strings.Join(parts, "\n\n")), Reason: strings.Join(used, ", ")}, nil
}
