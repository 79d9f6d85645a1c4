// Package window is the hook that keeps only the recent part of a conversation.
package window

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

type settings struct {
	MaxMessages uint32 `json:"max_messages,omitzero" jsonschema:"The most messages, tool results included. With neither limit set, it is 100."`
	MaxBytes    uint32 `json:"max_bytes,omitzero" jsonschema:"The most bytes. A token is about 4."`
}

type hook struct{ messages, bytes int }

// Factory returns the "window" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "window", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointStep},
		Summary: "Drops the older half of a conversation that has grown past a limit.",
	}, func(_ plugin.Env, s settings) (hook, error) {
		if s == (settings{}) {
			s.MaxMessages = 100
		}
		return hook{cmp.Or(int(s.MaxMessages), math.MaxInt), cmp.Or(int(s.MaxBytes), math.MaxInt)}, nil
	})
}

// Advise drops down to half the limit at once. Sliding by one message would miss the provider's cache on every request.
func (h hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	var reason string
	switch {
	case len(turn.Messages) > h.messages:
		reason = fmt.Sprintf("%d messages are past max_messages (%d)", len(turn.Messages), h.messages)
	case turn.Bytes > h.bytes:
		reason = fmt.Sprintf("%d bytes are past max_bytes (%d)", turn.Bytes, h.bytes)
	default:
		return events.Advice{}, nil
	}
	return events.Advice{Reason: reason, Compact: &events.Compaction{Drop: transcript.Cut(turn, h.messages/2, h.bytes/2)}}, nil
}
