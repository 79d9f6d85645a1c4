package kernel

import (
	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// fork starts a session as a copy of another's beginning. The copy and the mark of the fork are
// one commit, so no kernel ever finds the parent's open calls there without that mark.
func (k *Kernel) fork(e *entry, command *api.Command, outcome *api.Outcome) error {
	order := command.Fork
	if e.State.Seq > 0 && e.State.Start.Seed != order.Seed {
		return protocol.Errorf(protocol.CodeConflict, "there is a session %q already", e.id)
	}
	if e.State.Seq == 0 {
		if err := events.CheckSessionID(order.SessionID); err != nil || order.Agent == nil {
			return protocol.Errorf(protocol.CodeInvalid, "a fork needs a parent and an agent")
		}
		parent, err := k.Log.Read(k.ctx, order.SessionID, &sessionlog.Position{})
		if err != nil {
			return err
		}
		if len(parent) > 0 && parent[0].IsTombstone() {
			return session.WasErased(order.SessionID)
		}
		copied, inputs, err := order.Plan(e.id, parent)
		for i := 0; i < len(copied) && err == nil; i++ {
			err = e.State.Apply(&copied[i])
		}
		if err != nil {
			e.Snapshot = nil
			return err
		}
		for i := range inputs {
			if inputs[i].TraceID = order.TraceID; inputs[i].Actor == "" {
				inputs[i].Actor = command.Actor
			}
		}
		if err := k.feedAfter(e, copied, inputs...); err != nil {
			return err
		}
	}
	outcome.Seq, outcome.Turn = e.State.ForkedAt, e.State.TurnOf(0)
	return nil
}
