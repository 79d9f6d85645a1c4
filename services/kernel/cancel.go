package kernel

import (
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// peekPatience is spent only on a worker that is busy or gone. It must leave time to answer before the sender repeats itself.
const peekPatience = time.Second

// peek returns the input that keeps what a model has streamed so far, for a turn that is about to be cancelled.
func (k *Kernel) peek(e *entry) []events.Event {
	turn := e.State.Turn
	if turn == nil || turn.Request == nil || turn.Request.Question != nil {
		return nil
	}
	var partial events.ModelPartial
	w := e.watches[turn.Request.Seq]
	if w == nil || !w.offered || k.Bus.Request(k.ctx, w.Peek(), w.ref(e.id), &partial, peekPatience) != nil ||
		partial.Text == "" || len(partial.Text) > events.MaxValue {
		return nil
	}
	return []events.Event{{Actor: actorOf(w.Address), Cause: w.Seq, Payload: &partial}}
}

// abortAbandoned tells workers to stop on the effects that a commit closed without their answer.
// One that failed is left alone: a worker that was only cut off may yet bring a late result.
func (k *Kernel) abortAbandoned(e *entry, batch []events.Event) {
	var answered uint64
	for i := range batch {
		switch event := &batch[i]; {
		case event.Input:
			if answered = 0; event.Type() == events.TypeAttemptFailed {
				answered = event.Cause
			}
		case event.Type() == events.TypeModelError, event.Type() == events.TypeToolResult, event.Type() == events.TypeCapabilityResult:
			if w := e.watches[event.Cause]; w != nil && event.Cause != answered {
				_ = k.Bus.Publish(w.Abort(), w.ref(e.id))
			}
		}
	}
}

func actorOf(plugin protocol.Address) string { return string(plugin.Kind) + ":" + plugin.Name }
