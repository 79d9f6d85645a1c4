// Package stop is the hook that ends a turn when a CEL condition holds.
package stop

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/expr"
	"github.com/reel/reel/pkg/plugin"
)

type settings struct {
	Rules []ruleSettings `json:"rules" jsonschema:"Checked before every model request. The first that holds ends the turn."`
}

type ruleSettings struct {
	When   string        `json:"when" jsonschema:"A CEL condition."`
	Status events.Status `json:"status,omitzero" jsonschema:"How the turn ends: failed, which is the default, or completed."`
	Reason string        `json:"reason,omitzero" jsonschema:"Why it ends. The default is the condition."`
}

type rule struct {
	when   *expr.Expression
	advice events.Advice
}

type hook struct{ rules []rule }

// Factory returns the "stop" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "stop", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointStep},
		Summary: "Ends a turn when a CEL condition holds.",
	}, newHook)
}

func newHook(_ plugin.Env, s settings) (*hook, error) {
	h := &hook{}
	for i, r := range s.Rules {
		key, status := fmt.Sprintf("rules[%d]", i), cmp.Or(r.Status, events.Failed)
		if status != events.Failed && status != events.Completed {
			return nil, &plugin.SettingError{Key: key + ".status", Problem: fmt.Sprintf("must be failed or completed, not %.40q", status)}
		}
		when, err := expr.OnStep.Condition(key+".when", r.When)
		if err != nil {
			return nil, err
		}
		h.rules = append(h.rules, rule{when, events.Advice{Stop: status, Reason: cmp.Or(r.Reason, key+": "+when.String())}})
	}
	return h, nil
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	facts := expr.About(turn)
	for i, r := range h.rules {
		if holds, err := r.when.Holds(facts); err != nil {
			return events.Advice{}, fmt.Errorf("rules[%d]: %w", i, err)
		} else if holds {
			return r.advice, nil
		}
	}
	return events.Advice{}, nil
}
