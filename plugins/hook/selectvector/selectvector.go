// Package selectvector is the hook that shows the model the tools that are nearest in meaning to the user's message.
package selectvector

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/reel/reel/pkg/embedding"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/toolpick"
	"github.com/reel/reel/pkg/transcript"
)

// maxText is about what the smallest embedding models take.
const maxText = 1500

type picking = toolpick.Settings

type settings struct {
	picking
	embedding.Settings
}

type hook struct {
	picking
	client *embedding.Client
	// known holds the vectors of tools, by their text.
	known *lru.Cache[string, []float32]
}

// Factory returns the "select-vector" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "select-vector", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn}, InWorker: true,
		Summary: "Shows the model the tools nearest in meaning to the message, by embeddings.",
	}, func(env plugin.Env, s settings) (*hook, error) {
		client, err := embedding.New(s.Settings, env)
		if err != nil {
			return nil, err
		}
		known, _ := lru.New[string, []float32](4096) // fails only on a size below 1
		return &hook{s.picking, client, known}, s.Check()
	})
}

// Advise leaves every tool in view if the endpoint fails, since choosing only saves tokens.
func (h *hook) Advise(ctx context.Context, turn *plugin.Turn) (events.Advice, error) {
	candidates := h.Candidates(turn)
	if candidates == nil {
		return events.Advice{}, nil
	}
	scores, err := h.score(ctx, query(turn), candidates)
	if err != nil {
		return events.Advice{Reason: "every tool is shown, because embedding failed: " + err.Error()}, nil
	}
	return h.Show(turn, candidates, scores, "vector"), nil
}

// query is the message, and the end of the reply before it, which gives "yes, do that" its meaning.
func query(turn *plugin.Turn) string {
	text := transcript.Clip(turn.Message, maxText)
	if start := transcript.Start(turn); start > 0 {
		text += "\n" + transcript.Clip(turn.Messages[start-1].Content, 200)
	}
	return text
}

// score embeds the query and the tools that are new, in one request.
func (h *hook) score(ctx context.Context, query string, tools []events.ToolSpec) ([]float64, error) {
	vectors, texts := make([][]float32, len(tools)), []string{query}
	var missing []int
	for i, tool := range tools {
		text := transcript.Clip(tool.Name+": "+tool.Description, maxText)
		if vectors[i], _ = h.known.Get(text); vectors[i] == nil {
			texts, missing = append(texts, text), append(missing, i)
		}
	}
	embedded, err := h.client.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	for n, i := range missing {
		vectors[i] = embedded[n+1]
		h.known.Add(texts[n+1], vectors[i])
	}
	scores := make([]float64, len(tools))
	for i, vector := range vectors {
		scores[i] = 1 + float64(embedding.Cosine(embedded[0], vector)) // above 0, so the nearest are shown however far they are
	}
	return scores, nil
}
