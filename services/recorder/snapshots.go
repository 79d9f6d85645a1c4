package recorder

import (
	"encoding/json/jsontext"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
)

const (
	// snapshotAfter is the fewest new events that are worth a snapshot.
	snapshotAfter = 64
	// maxSnapshot keeps one within what NATS will buffer for its reader.
	maxSnapshot = 32 << 20
)

// askForSnapshot queues a session that is at rest and has grown by a quarter. A snapshot holds the
// whole history, so that spacing is what keeps the work linear in the session's length.
func (r *Recorder) askForSnapshot(row *row) {
	if row.Summary.Status == events.Running || row.At.Seq-row.Snapshot < max(snapshotAfter, row.Snapshot/4) {
		return
	}
	select {
	case r.due <- row.Summary.SessionID:
		row.Snapshot = row.At.Seq
	default: // it asks again after its next turn
	}
}

func (r *Recorder) keepSnapshots() {
	for {
		select {
		case id := <-r.due:
			if err := r.takeSnapshot(id); err != nil && r.ctx.Err() == nil {
				r.Logger.Warn("cannot take a snapshot", "session", id, "error", err)
			}
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *Recorder) takeSnapshot(id string) error {
	var data jsontext.Value
	if _, err := get(r.store, keySnapshot(id), &data); err != nil {
		return err
	}
	latest, err := r.Log.Latest(r.ctx, id)
	if err != nil {
		return err
	}
	s := snapshot.Decode(data)
	if err := s.CatchUp(r.ctx, r.Log, latest); err != nil || s.State.Size() > maxSnapshot {
		return err
	}
	if data, err = s.Encode(); err != nil {
		return err
	}
	r.store.reading.RLock()
	defer r.store.reading.RUnlock()
	if row, err := loadRow(r.store, id); err != nil || row != nil && row.Summary.Status == events.Erased {
		return err
	}
	return r.store.Set(keySnapshot(id), data, pebble.NoSync)
}
