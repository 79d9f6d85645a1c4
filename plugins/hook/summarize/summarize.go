// Package summarize is the hook that replaces the older part of a long conversation with a model's summary of it.
package summarize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

const (
	system = "Summarize this conversation for an assistant who will carry it on and sees nothing else of it. Keep what the user wants and prefers, " +
		"what was decided and done, what is still open, and every name, number and id that may matter. Be brief, and write only the summary."
	// gaveUp is the memo that keeps a turn from asking a failing model before every step.
	gaveUp = "gave up"
)

type hook struct {
	MaxBytes     uint32 `json:"max_bytes,omitzero" jsonschema:"The size at which to summarize. A token is about 4 bytes. The default is 200000."`
	Model        string `json:"model,omitzero" jsonschema:"The model that writes the summary. The default is the agent's."`
	Instructions string `json:"instructions,omitzero" jsonschema:"What else the summary must keep."`
	OnFailure    string `json:"on_failure,omitzero" jsonschema:"What becomes of the older part if there is no summary: keep, which is the default, or drop."`
}

// Factory returns the "summarize" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "summarize", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointStep},
		Summary: "Replaces the older part of a long conversation with a summary.",
	}, func(_ plugin.Env, h hook) (*hook, error) {
		if h.MaxBytes, h.OnFailure = cmp.Or(h.MaxBytes, 200_000), cmp.Or(h.OnFailure, "keep"); h.OnFailure != "keep" && h.OnFailure != "drop" {
			return nil, &plugin.SettingError{Key: "on_failure", Problem: fmt.Sprintf("must be keep or drop, not %.40q", h.OnFailure)}
		}
		return &h, nil
	})
}

func (h *hook) Needs() plugin.Needs { return plugin.NeedsModel(h.Model) }

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	limit := int(h.MaxBytes)
	if turn.Bytes <= limit || turn.Memo == gaveUp {
		return events.Advice{}, nil
	}
	cut, start, freed := transcript.Cut(turn, math.MaxInt, limit/4), transcript.Start(turn), 0
	for i := range cut {
		if i != start { // which the runtime keeps
			freed += turn.Messages[i].Size()
		}
	}
	switch {
	case freed < limit/4: // the bulk is the turn's message or the latest step, so a summary would not help
		return events.Advice{}, nil
	case turn.Answer == nil:
		question := events.Question{Model: h.Model, System: strings.TrimSpace(system + "\n\n" + h.Instructions), Text: transcript.Text(turn.Messages[:cut], limit)}
		return events.Advice{Ask: &question}, nil
	}
	reason, summary := fmt.Sprintf("%d bytes are past max_bytes (%d)", turn.Bytes, limit), strings.TrimSpace(turn.Answer.Text)
	switch {
	case turn.Answer.Error == "" && summary != "" && len(summary) < freed:
		return events.Advice{Reason: reason, Compact: &events.Compaction{Drop: cut, Summary: summary}}, nil
	case h.OnFailure == "drop":
		return events.Advice{Reason: reason + ", and the model gave no usable summary", Compact: &events.Compaction{Drop: cut}}, nil
	}
	return events.Advice{Reason: "the model gave no usable summary, so the conversation stays whole for this turn", Memo: gaveUp}, nil
}
