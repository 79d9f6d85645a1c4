package kernel

import (
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// A child session is an effect whose worker is the child's kernel. The parent's kernel keeps telling
// that one what the child must be brought to, and logs the answer. A child with news nudges its
// parent, so these intervals matter only when a message is lost.
const driveRunning, driveWaiting = 2 * time.Second, 10 * time.Second

// drive sends a child session its orders, and returns when to do so again.
func (k *Kernel) drive(e *entry, w *watch, now time.Time) time.Time {
	parent, seq, child := e.id, w.Seq, e.State.Child(w.Seq)
	if w.nextOffer = now.Add(driveRunning); e.State.Status() == events.Waiting {
		w.nextOffer = now.Add(driveWaiting)
	}
	command := api.Command{SessionID: child.ID, Actor: "session:" + parent, Child: &api.ChildOrders{
		Send:    api.Send{Start: child.Start, Agent: child.Agent, Message: child.Message, TraceID: child.TraceID},
		Verdict: child.Verdict, Held: child.Held, Approver: child.Actor, Cancel: child.Cancel,
	}}
	k.spawn(func() {
		var outcome api.Outcome
		if k.Bus.Request(k.ctx, api.Commands(protocol.Partition(child.ID)), &command, &outcome, driveRunning) != nil {
			return
		}
		input := events.Event{Actor: "session:" + child.ID, Cause: seq}
		switch refusal := outcome.Error; {
		case refusal != nil && refusal.Code != protocol.CodeUnavailable:
			input.Payload = &events.ToolResult{Content: "The agent's session cannot go on: " + refusal.Message, IsError: true}
		case outcome.Result != nil:
			input.Payload = outcome.Result
		case outcome.Hold != nil:
			input.Payload = outcome.Hold
		default:
			return
		}
		_ = k.with(parent, func(e *entry) error { // if this fails, the next round brings the same news
			if _, open := e.State.Effect(seq); !open {
				return nil
			}
			return k.feed(e, input)
		})
	})
	return w.nextOffer
}

// serveParent carries out a parent's orders in the child session, and says where that stands.
func (k *Kernel) serveParent(e *entry, actor string, orders *api.ChildOrders, outcome *api.Outcome) error {
	var inputs []events.Event
	state := &e.State
	if state.Seq == 0 {
		inputs = sendInputs(actor, &orders.Send)
	}
	if call, waits := state.HeldSince(orders.Held); waits && orders.Verdict != nil {
		inputs = append(inputs, events.Event{Actor: orders.Approver, Cause: call, Payload: orders.Verdict})
	}
	if orders.Cancel && len(state.Ended) == 0 {
		inputs = append(append(inputs, k.peek(e)...), events.Event{Actor: actor, Payload: &events.Cancel{Key: "parent:cancel"}})
	}
	if err := k.feed(e, inputs...); err != nil {
		return err
	}
	outcome.Result, outcome.Hold = state.ForParent()
	return nil
}

// nudgeParent has a child's parent ask for its news.
func (k *Kernel) nudgeParent(state *session.State) {
	if parent := state.Start.Parent; parent != nil && len(state.Ended) <= 1 && state.Status() != events.Running {
		_ = k.Bus.Publish(api.Commands(protocol.Partition(parent.SessionID)), &api.Command{SessionID: parent.SessionID, Nudge: true})
	}
}

// driveSoon makes the entry's children due, because it or they have news.
func (e *entry) driveSoon() {
	for _, w := range e.watches {
		if w.Kind == session.KindChild {
			w.nextOffer = time.Time{}
		}
	}
}
