package kernel

import (
	"bytes"
	"context"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// graft stores lines that were sealed elsewhere as one commit, so that they arrive whole or not at all.
// A turn that they leave unfinished is frozen: where they came from, its calls may have run since.
func (k *Kernel) graft(e *entry, lines []byte) error {
	records, err := decodeImport(e.id, lines)
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "cannot import: %v", err)
	}
	head := e.At.Head
	if records[len(records)-1].Hash == head.Hash {
		return nil // a repeat
	}
	// Stored after its session's events, a tombstone would hide them and overwrite none.
	if records[len(records)-1].IsTombstone() && (head.Seq > 0 || len(records) > 1) {
		return protocol.Errorf(protocol.CodeConflict, "the import says that session %s was erased: import only its tombstone, and erase any copy here with reel erase", e.id)
	}
	if next := head; next.Advance(&records[0]) != nil {
		return protocol.Errorf(protocol.CodeConflict, "the import does not continue session %s at seq %d", e.id, head.Seq)
	}
	for i := 0; i < len(records) && err == nil; i++ {
		if err = head.Advance(&records[i]); err == nil {
			err = e.State.Apply(&records[i].Event)
		}
	}
	at := e.At
	if err == nil {
		at, err = k.Log.AppendSealed(context.WithoutCancel(k.ctx), e.id, at, standing(&e.State, true), lines, head)
	}
	if err != nil {
		e.Snapshot = nil
		return err
	}
	e.At = at
	e.stream.Store(at.Stream)
	k.unwatchAll(e)
	_ = k.Bus.Conn.Publish(api.Commits(e.id), nil)
	return nil
}

// decodeImport reads lines, of which there is at least one.
func decodeImport(id string, lines []byte) (records []events.Record, err error) {
	for line := range bytes.Lines(lines) {
		record := events.Record{Line: bytes.TrimSuffix(line, []byte("\n"))}
		if record.Event, err = events.Decode(record.Line); err != nil {
			return nil, err
		}
		if record.SessionID != id {
			return nil, protocol.Errorf(protocol.CodeInvalid, "seq %d is session %s's", record.Seq, record.SessionID)
		}
		records = append(records, record)
	}
	return records, events.CheckEnd(&records[len(records)-1].Event)
}

// standing is what a commit's headers say of the state after it. A session stays frozen until it has no turn.
func standing(state *session.State, frozen bool) sessionlog.Standing {
	status := state.Status()
	return sessionlog.Standing{Status: status, Watch: status == events.Waiting && !state.Unattended(), Frozen: frozen && state.Turn != nil}
}

// checkFrozen refuses inputs that would carry on a frozen turn.
func (e *entry) checkFrozen(inputs []events.Event) error {
	if !e.At.Frozen {
		return nil
	}
	for i := range inputs {
		if kind := inputs[i].Type(); kind != events.TypeCancel && kind != events.TypeFeedback {
			return protocol.Errorf(protocol.CodeConflict, "session %s was imported in the middle of a turn, which does not run here: "+
				"import a longer copy, or cancel the turn", e.id)
		}
	}
	return nil
}
