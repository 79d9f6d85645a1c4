// Package rerank is the hook that orders the passages in a tool's JSON result, and drops those of low confidence.
package rerank

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/relevance"
	"github.com/reel/reel/pkg/toolpick"
)

type hook struct {
	Tools    toolpick.Patterns `json:"tools" jsonschema:"The tools whose results hold passages. A * stands for any text."`
	List     string            `json:"list,omitzero" jsonschema:"The member of the result that holds them. The default is the result itself, or its first list."`
	Score    string            `json:"score,omitzero" jsonschema:"The member of a passage that holds its score. The default is to score it by the words that it shares with the query."`
	Query    string            `json:"query,omitzero" jsonschema:"The argument that holds the query. The default is query, or else the user's message."`
	MinScore *float64          `json:"min_score,omitzero" jsonschema:"Passages that score less are dropped. The default is 0.3."`
	Limit    uint16            `json:"limit,omitzero" jsonschema:"The most passages to keep. The default is 5."`
}

// Factory returns the "rerank" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "rerank", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointResult},
		Summary: "Orders the passages in a tool's JSON result, and drops those of low confidence.",
	}, func(_ plugin.Env, h hook) (*hook, error) {
		h.Query, h.MinScore, h.Limit = cmp.Or(h.Query, "query"), cmp.Or(h.MinScore, new(0.3)), cmp.Or(h.Limit, 5)
		return &h, h.Tools.Check("tools")
	})
}

func (h *hook) Needs() plugin.Needs { return plugin.Needs{Tools: h.Tools.Names()} }

// Advise leaves alone a result with no list, such as "nothing found".
func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	if !h.Tools.Match(turn.Call.Name) || turn.Result.IsError {
		return events.Advice{}, nil
	}
	content := turn.Result.Content
	start, end := findList(content, h.List)
	var passages []jsontext.Value
	if json.Unmarshal([]byte(content[start:end]), &passages) != nil {
		return events.Advice{}, nil
	}
	scores, err := h.score(turn, passages)
	if err != nil || len(scores) == 0 {
		return events.Advice{}, err
	}
	var kept []string
	for _, i := range relevance.Best(scores, *h.MinScore, int(h.Limit)) {
		kept = append(kept, string(passages[i]))
	}
	return events.Advice{
		Content: new(content[:start] + "[" + strings.Join(kept, ",") + "]" + content[end:]),
		Reason:  fmt.Sprintf("kept %d of %d passages (min_score %g, limit %d)", len(kept), len(passages), *h.MinScore, h.Limit),
	}, nil
}

func (h *hook) score(turn *plugin.Turn, passages []jsontext.Value) ([]float64, error) {
	if h.Score == "" {
		texts := make([]string, len(passages))
		for i, passage := range passages {
			texts[i] = textOf(passage)
		}
		return relevance.Scores(cmp.Or(textOf(member([]byte(turn.Call.Arguments), h.Query)), turn.Message), texts), nil
	}
	scores := make([]float64, len(passages))
	for i, passage := range passages {
		if json.Unmarshal(member(passage, h.Score), &scores[i]) != nil {
			return nil, fmt.Errorf("passage %d has no number under %q", i+1, h.Score)
		}
	}
	return scores, nil
}
