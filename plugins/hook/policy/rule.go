package policy

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/expr"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/toolpick"
)

const rewrite events.Verdict = "rewrite"

type ruleSettings struct {
	Tools   toolpick.Patterns `json:"tools,omitzero" jsonschema:"The tools that it is for. A * stands for any text. The default is all."`
	When    string            `json:"when,omitzero" jsonschema:"A CEL condition, such as args.amount > 100. The default is true."`
	Action  events.Verdict    `json:"action" jsonschema:"One of allow, deny, ask and rewrite."`
	Reason  string            `json:"reason,omitzero" jsonschema:"What the model is told of a denial, or the person who is asked. The default is the condition."`
	Expires events.Duration   `json:"expires,omitzero" jsonschema:"With ask: how long the call may wait, such as 24h."`
	Set     map[string]string `json:"set,omitzero" jsonschema:"With rewrite: arguments, and CEL expressions for their new values."`
}

type rule struct {
	ruleSettings
	key  string
	when *expr.Expression
	set  []assignment
}

type assignment struct {
	name  string
	value *expr.Expression
}

func newRule(key string, s ruleSettings) (_ *rule, err error) {
	switch {
	case !slices.Contains([]events.Verdict{events.Allow, events.Deny, events.Ask, rewrite}, s.Action):
		return nil, &plugin.SettingError{Key: key + ".action", Problem: fmt.Sprintf("must be allow, deny, ask or rewrite, not %.40q", s.Action)}
	case s.Expires < 0, s.Expires > 0 && s.Action != events.Ask:
		return nil, &plugin.SettingError{Key: key + ".expires", Problem: "must be positive, and goes with the action ask"}
	case (len(s.Set) > 0) != (s.Action == rewrite):
		return nil, &plugin.SettingError{Key: key + ".set", Problem: "the action rewrite needs it, and no other takes it"}
	}
	r := &rule{ruleSettings: s, key: key}
	if r.when, err = expr.OnCall.Condition(key+".when", s.When); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Set)) {
		value, err := expr.OnCall.Value(key+".set."+name, s.Set[name])
		if err != nil {
			return nil, err
		}
		r.set = append(r.set, assignment{name, value})
	}
	r.Reason = cmp.Or(r.Reason, key+": "+r.when.String())
	return r, s.Tools.Check(key + ".tools")
}

func (r *rule) advise(call *events.ToolCall, facts *expr.Facts) (events.Advice, error) {
	if r.Action != rewrite {
		return events.Advice{Verdict: r.Action, Reason: r.Reason, Expires: r.Expires}, nil
	}
	// The other arguments keep the model's own digits.
	var arguments map[string]jsontext.Value
	err := json.Unmarshal([]byte(call.Arguments), &arguments)
	if err != nil {
		return events.Advice{}, err
	}
	for _, a := range r.set {
		if arguments[a.name], err = a.value.JSON(facts); err != nil {
			return events.Advice{}, fmt.Errorf("%s: %w", r.key, err)
		}
	}
	rewritten, err := json.Marshal(arguments, json.Deterministic(true))
	return events.Advice{Verdict: events.Allow, Arguments: string(rewritten), Reason: r.Reason}, err
}
