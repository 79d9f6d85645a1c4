package worker

import (
	"encoding/json/v2"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/protocol"
)

// onForget has the service drop what it keeps of a session: now, and again as each job that is still running for it ends.
func (w *Worker) onForget(msg *nats.Msg) {
	var gone protocol.Ref
	if w.service.Drop == nil || json.Unmarshal(msg.Data, &gone) != nil {
		return
	}
	w.mu.Lock()
	for ref, job := range w.held {
		if ref.SessionID == gone.SessionID {
			job.forgotten.Store(true)
		}
	}
	w.mu.Unlock()
	w.service.Drop(gone.SessionID)
}
