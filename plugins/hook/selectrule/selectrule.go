// Package selectrule is the hook that shows the model some tools only when a condition holds.
package selectrule

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/expr"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/toolpick"
)

type settings struct {
	Rules []rule `json:"rules" jsonschema:"A tool is shown if any rule that names it holds, or if none names it."`
}

type rule struct {
	Tools toolpick.Patterns `json:"tools" jsonschema:"The tools that it shows. A * stands for any text."`
	When  string            `json:"when" jsonschema:"A CEL condition, checked at the start of each turn."`
}

type hook struct {
	settings
	conditions []*expr.Expression
}

// Factory returns the "select-rule" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "select-rule", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn},
		Summary: "Shows the model some tools only when a CEL condition holds.",
	}, newHook)
}

func newHook(_ plugin.Env, s settings) (*hook, error) {
	h := &hook{settings: s}
	for i, r := range s.Rules {
		if err := r.Tools.Check(fmt.Sprintf("rules[%d].tools", i)); err != nil {
			return nil, err
		}
		when, err := expr.OnTurn.Condition(fmt.Sprintf("rules[%d].when", i), r.When)
		if err != nil {
			return nil, err
		}
		h.conditions = append(h.conditions, when)
	}
	return h, nil
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	var shown, hidden toolpick.Patterns
	var unmet []string
	facts := expr.About(turn)
	for i, when := range h.conditions {
		switch holds, err := when.Holds(facts); {
		case err != nil:
			return events.Advice{}, fmt.Errorf("rules[%d]: %w", i, err)
		case holds:
			shown = append(shown, h.Rules[i].Tools...)
		default:
			hidden, unmet = append(hidden, h.Rules[i].Tools...), append(unmet, fmt.Sprintf("rules[%d] does not hold: %s", i, when))
		}
	}
	names := make([]string, len(turn.Tools))
	for i, tool := range turn.Tools {
		names[i] = tool.Name
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return hidden.Match(name) && !shown.Match(name) }); len(names) == len(turn.Tools) {
		return events.Advice{}, nil
	}
	return events.Advice{Tools: names, Reason: strings.Join(unmet, "; ")}, nil
}
