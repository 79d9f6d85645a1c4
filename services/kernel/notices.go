package kernel

import (
	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// tellListeners announces a commit, with the turns that it ended, and the latest one if that has come to a halt.
func (k *Kernel) tellListeners(e *entry, status events.Status, endedBefore int) {
	for _, outcome := range e.State.Ended[endedBefore:] {
		_ = k.Bus.Publish(api.Turns(e.id), e.State.TurnOf(outcome.Message))
	}
	if status == events.Waiting || status == events.Erased {
		_ = k.Bus.Publish(api.Turns(e.id), e.State.TurnOf(0))
	}
	_ = k.Bus.Conn.Publish(api.Commits(e.id), nil)
}

// tellModelToForget has a model's workers drop a session's context.
func (k *Kernel) tellModelToForget(model, id string) {
	_ = k.Bus.Publish(protocol.Address{Kind: plugin.KindModel, Name: model}.Forget(), &protocol.Ref{SessionID: id})
}
