// Package selectmodel is the hook that has a model choose the tools that the agent's model is shown.
package selectmodel

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/toolpick"
	"github.com/reel/reel/pkg/transcript"
)

const (
	none   = "NONE"
	system = "Choose the tools that an assistant may need for the user's message. Answer with at most %d of their names, " +
		"the most useful first, and nothing else. If it needs no tool, answer " + none + ".\n\n%s"
)

type hook struct {
	toolpick.Settings
	Model string `json:"model,omitzero" jsonschema:"The model that chooses. The default is the agent's."`
}

// Factory returns the "select-model" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "select-model", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn},
		Summary: "Has a model choose the tools for each turn.",
	}, func(_ plugin.Env, h hook) (*hook, error) { return &h, h.Check() })
}

func (h *hook) Needs() plugin.Needs { return plugin.NeedsModel(h.Model) }

// Advise leaves every tool in view if the answer is of no use.
func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	candidates := h.Candidates(turn)
	switch {
	case candidates == nil, turn.Answer != nil && turn.Answer.Error != "":
		return events.Advice{}, nil
	case turn.Answer == nil:
		question := events.Question{Model: h.Model, System: fmt.Sprintf(system, h.Most(), transcript.Tools(candidates)), Text: transcript.Request(turn)}
		return events.Advice{Ask: &question}, nil
	}
	words := strings.FieldsFunc(turn.Answer.Text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) && r != '_' && r != '-' })
	scores := make([]float64, len(candidates))
	for i, tool := range candidates {
		if at := slices.Index(words, tool.Name); at >= 0 {
			scores[i] = float64(len(words) - at)
		}
	}
	if slices.Max(scores) == 0 && !slices.Contains(words, none) {
		return events.Advice{}, nil
	}
	return h.Show(turn, candidates, scores, "a model"), nil
}
