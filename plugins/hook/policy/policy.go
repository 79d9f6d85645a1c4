// Package policy is the hook that judges tool calls by CEL rules.
package policy

import (
	"context"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/expr"
	"github.com/reel/reel/pkg/plugin"
)

type settings struct {
	Rules []ruleSettings `json:"rules" jsonschema:"The first rule that matches a call decides. A call that none matches is allowed."`
}

type hook struct{ rules []*rule }

// Factory returns the "policy" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "policy", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointCall},
		Summary: "Allows, denies, rewrites or asks a person about tool calls, by CEL rules.",
	}, newHook)
}

func newHook(_ plugin.Env, s settings) (*hook, error) {
	h := &hook{}
	for i, given := range s.Rules {
		r, err := newRule(fmt.Sprintf("rules[%d]", i), given)
		if err != nil {
			return nil, err
		}
		h.rules = append(h.rules, r)
	}
	return h, nil
}

func (h *hook) Needs() (needs plugin.Needs) {
	for _, r := range h.rules {
		needs.Tools = append(needs.Tools, r.Tools.Names()...)
	}
	return needs
}

// Advise returns an error, which denies the call, if a rule cannot be evaluated. To pass over it could let through what it is there to stop.
func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	facts := expr.About(turn)
	for _, r := range h.rules {
		if !r.Tools.Cover(turn.Call.Name) {
			continue
		}
		if holds, err := r.when.Holds(facts); err != nil {
			return events.Advice{}, fmt.Errorf("%s: %w", r.key, err)
		} else if holds {
			return r.advise(turn.Call, facts)
		}
	}
	return events.Advice{}, nil
}
