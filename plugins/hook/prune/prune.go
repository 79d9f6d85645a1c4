// Package prune is the hook that blanks old tool results, and keeps the rest of the conversation.
package prune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

// small is the size of a result that does not count, such as one that has been blanked.
const small = 100

type hook struct {
	Keep  *uint16 `json:"keep,omitzero" jsonschema:"How many of the latest results stay. The default is 5."`
	Block uint16  `json:"block,omitzero" jsonschema:"How many older ones gather before they all go at once, which spares the provider's cache. The default is 10."`
}

// Factory returns the "prune" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "prune", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointStep},
		Summary: "Blanks old tool results, a block at a time.",
	}, func(_ plugin.Env, h hook) (*hook, error) {
		h.Keep, h.Block = cmp.Or(h.Keep, new(uint16(5))), cmp.Or(h.Block, 10)
		return &h, nil
	})
}

// Advise spares the latest step's results however many they are, since the model has not seen them yet.
func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	_, seen := transcript.LastStep(turn.Messages)
	var kept, old, upTo int
	for i, m := range slices.Backward(turn.Messages) {
		switch {
		case m.Role != events.RoleTool || events.ContentSize(m.Content, m.Images) <= small:
		case kept < int(*h.Keep) || i >= len(seen):
			kept++
		default:
			old, upTo = old+1, max(upTo, i+1)
		}
	}
	if old < int(h.Block) {
		return events.Advice{}, nil
	}
	return events.Advice{Reason: fmt.Sprintf("%d tool results are older than the latest %d", old, kept), Compact: &events.Compaction{Prune: upTo}}, nil
}
