// Package selectkeyword is the hook that shows the model the tools that share words with the user's message.
package selectkeyword

import (
	"context"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/relevance"
	"github.com/reel/reel/pkg/toolpick"
)

type hook struct {
	toolpick.Settings
	Keywords map[string][]string `json:"keywords,omitzero" jsonschema:"Words for a tool besides those of its name and description."`
}

// Factory returns the "select-keyword" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "select-keyword", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn},
		Summary: "Shows the model the tools that share words with the message.",
	}, func(_ plugin.Env, h hook) (*hook, error) { return &h, h.Check() })
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	candidates := h.Candidates(turn)
	texts := make([]string, len(candidates))
	for i, tool := range candidates {
		texts[i] = tool.Name + " " + tool.Description + " " + strings.Join(h.Keywords[tool.Name], " ")
	}
	// A message such as "yes, go on" matches nothing, and may need any tool.
	scores := relevance.Scores(turn.Message, texts)
	if len(scores) == 0 || slices.Max(scores) == 0 {
		return events.Advice{}, nil
	}
	return h.Show(turn, candidates, scores, "keyword"), nil
}
