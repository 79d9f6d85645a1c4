// Package fallback is the hook that gives a turn to other models when its own fails.
package fallback

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

type hook struct {
	Models []string `json:"models" jsonschema:"The models to try, in order. Each is tried once in a turn."`
}

// Factory returns the "fallback" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "fallback", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointFailure},
		Summary: "Tries other models, in order, when one fails.",
	}, func(_ plugin.Env, h hook) (*hook, error) {
		if len(h.Models) == 0 {
			return nil, &plugin.SettingError{Key: "models", Problem: "needs at least one model"}
		}
		return &h, nil
	})
}

func (h *hook) Needs() plugin.Needs { return plugin.Needs{Models: h.Models} }

// Advise keeps the models that have failed in the memo.
func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	kind, failed := turn.Failure.Kind, append(strings.Fields(turn.Memo), turn.Model)
	next := slices.IndexFunc(h.Models, func(model string) bool { return !slices.Contains(failed, model) })
	if next < 0 || kind == events.KindContextOverflow || kind == events.KindCancelled {
		return events.Advice{}, nil
	}
	return events.Advice{Model: h.Models[next], Memo: strings.Join(failed, " "), Reason: fmt.Sprintf("%s failed (%s)", turn.Model, kind)}, nil
}
