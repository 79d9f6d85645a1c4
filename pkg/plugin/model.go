package plugin

import (
	"context"

	"github.com/reel/reel/pkg/events"
)

// Model continues a conversation.
type Model interface {
	// Generate makes one attempt: retries are the kernel's, so that each is logged. It returns an
	// *events.Failure to say whether another attempt may help. With an error, the response holds
	// what had arrived, and at least Request if a body was built.
	Generate(ctx context.Context, call ModelCall) (events.ModelResponse, error)
}

// ModelCall is one request to a model.
type ModelCall struct {
	// Context must not be changed.
	events.Context
	// Emit shows streamed text to whoever is watching. It is never nil.
	Emit func(Delta)
	// Memo is the adapter's own, and never nil. It is handed back, to one call at a time, for as
	// long as the conversation only grows, so that an adapter encodes each message once.
	Memo *Memo
}

// Delta is a piece of a response that is still arriving.
type Delta struct {
	Text      string `json:"text,omitzero"`
	Reasoning string `json:"reasoning,omitzero"`
}

// maxJoined keeps a joined delta small, and the copying linear.
const maxJoined = 2 << 10

// Join appends the next delta to d, if both are short and of one kind, and reports whether it did.
func (d *Delta) Join(next Delta) bool {
	text, reasoning := len(d.Text)+len(next.Text), len(d.Reasoning)+len(next.Reasoning)
	if text > 0 && reasoning > 0 || text+reasoning > maxJoined {
		return false
	}
	d.Text, d.Reasoning = d.Text+next.Text, d.Reasoning+next.Reasoning
	return true
}

// Memo holds whatever an adapter remembers about one conversation.
type Memo struct {
	Value any
}
