// Package shrink is the hook that every agent has unless it says otherwise: when a
// provider refuses a conversation as too long, it makes that smaller and tries again.
package shrink

import (
	"context"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// minClip is the least that is left of a tool result.
const minClip = 1 << 10

// Factory returns the "shrink" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "shrink", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointFailure},
		Summary: "Halves a conversation that no longer fits its model, and retries. On by default.",
	}, func(plugin.Env, struct{}) (hook, error) { return hook{}, nil })
}

type hook struct{}

// Advise about halves the conversation, so that a few retries are enough however far over it is.
func (hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	if turn.Failure.Kind != events.KindContextOverflow {
		return events.Advice{}, nil
	}
	// The latest step cannot be dropped. If it is most of the conversation, its results are cut down.
	messages := turn.Messages
	latest, latestBytes, longest := len(messages)-1, 0, 0
	for ; messages[latest].Role == events.RoleTool; latest-- {
		latestBytes, longest = latestBytes+messages[latest].Size(), max(longest, len(messages[latest].Content))
	}
	if longest > 2*minClip && (latestBytes > turn.Bytes/2 || latest <= 2) {
		return events.Advice{Reason: "context overflow: cut the longest tool results", Compact: &events.Compaction{Clip: max(longest/3, minClip)}}, nil
	}
	drop, freed := 0, 0
	for ; drop < latest && freed < turn.Bytes/2; drop++ {
		if m := &messages[drop]; m.Content != turn.Message { // which the runtime keeps
			freed += m.Size()
		}
	}
	return events.Advice{Reason: "context overflow: dropped the older half", Compact: &events.Compaction{Drop: drop}}, nil
}
