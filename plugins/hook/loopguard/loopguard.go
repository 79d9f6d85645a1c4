// Package loopguard is the hook that stops a turn in which the model keeps making a call that keeps giving the same result.
package loopguard

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/toolpick"
	"github.com/reel/reel/pkg/transcript"
)

// stride is the longest cycle that is caught, in steps.
const stride = 4

type hook struct {
	Repeats uint8             `json:"repeats,omitzero" jsonschema:"How many times the same call may give the same result before the turn stops. The default is 3."`
	Except  toolpick.Patterns `json:"except,omitzero" jsonschema:"Tools that may be repeated, such as one that is polled. A * stands for any text."`
}

// Factory returns the "loop-guard" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "loop-guard", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointStep},
		Summary: "Stops a turn that repeats a call and gets the same result.",
	}, func(_ plugin.Env, h hook) (*hook, error) {
		if h.Repeats = cmp.Or(h.Repeats, 3); h.Repeats < 2 {
			return nil, &plugin.SettingError{Key: "repeats", Problem: "must be at least 2"}
		}
		return &h, h.Except.Check("except")
	})
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	latest, before := transcript.LastStep(turn.Messages[transcript.Start(turn):])
	for _, e := range latest {
		if !h.Except.Match(e.Call.Name) && h.loops(e, before) {
			reason := fmt.Sprintf("the model called %.80s %d times with the same arguments and got the same result: %.200s", e.Call.Name, h.Repeats, e.Call.Arguments)
			return events.Advice{Stop: events.Failed, Reason: reason}, nil
		}
	}
	return events.Advice{}, nil
}

// loops reports whether enough steps, each soon after the last, hold the same exchange.
func (h *hook) loops(e transcript.Exchange, messages []events.Message) bool {
	times := uint8(1)
	for gap := 0; len(messages) > 0 && gap < stride && times < h.Repeats; gap++ {
		var step []transcript.Exchange
		if step, messages = transcript.LastStep(messages); slices.ContainsFunc(step, func(other transcript.Exchange) bool { return same(e, other) }) {
			times, gap = times+1, -1
		}
	}
	return times == h.Repeats
}

func same(a, b transcript.Exchange) bool {
	return a.Call.Name == b.Call.Name && a.Result.Content == b.Result.Content && reflect.DeepEqual(a.Result.Images, b.Result.Images) &&
		canonical(a.Call.Arguments) == canonical(b.Call.Arguments)
}

// canonical takes out the differences of spacing and order.
func canonical(arguments string) string {
	value := jsontext.Value(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if value.Format(jsontext.ReorderRawObjects(true)) != nil {
		return arguments
	}
	return string(value)
}
