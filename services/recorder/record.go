package recorder

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// record writes commits and the new checkpoint as one batch.
func (r *Recorder) record(commits []sessionlog.Commit) (err error) {
	rows := map[string]*row{}
	for _, commit := range commits {
		id := commit.SessionID
		if rows[id] == nil {
			if rows[id], err = loadRow(r.store, id); err != nil {
				return err
			}
		}
		if rows[id] == nil {
			rows[id] = &row{Summary: protocol.Summary{SessionID: id}, First: commit.Stream}
		}
		if err := r.fold(rows[id], commit); err != nil {
			return err
		}
		r.store.dear = r.store.dear || commit.Stub != nil
	}
	for _, row := range rows {
		r.askForSnapshot(row)
	}
	return r.store.write(rows, commits[len(commits)-1].Stream)
}

func (s *store) write(rows map[string]*row, checkpoint uint64) error {
	if err := s.seal(); err != nil {
		return err
	}
	size := 0
	for _, row := range rows {
		size += len(row.words) + 2<<10
	}
	batch, mark, changes := s.NewBatchWithSize(size), s.mark, rollups{}
	defer batch.Close()
	for _, row := range rows {
		if row.erasing && row.was.stored {
			stale, err := s.erase(batch, row)
			if mark.Stale = append(mark.Stale, stale...); err != nil {
				return err
			}
		}
		if err := errors.Join(row.write(batch), row.writeIndexes(batch)); err != nil {
			return err
		}
		changes.add(row.First, row.was.share, -1)
		changes.add(row.First, row.share(), 1)
		if len(row.words) > 0 {
			mark.Tail.add(row.words)
		}
	}
	if err := changes.write(s, batch); err != nil {
		return err
	}
	if mark.Checkpoint = checkpoint; len(mark.Stale) > 0 {
		s.reading.Lock()
		defer s.reading.Unlock()
	}
	return s.commit(batch, mark)
}

func (row *row) write(batch *pebble.Batch) error {
	id := row.Summary.SessionID
	err, running := set(batch, key(kindRow, row.First), row), keyRunning(protocol.Partition(id), id)
	if !row.was.stored {
		err = errors.Join(err, set(batch, keyFirst(id), row.First))
	}
	if row.NeedsKernel {
		err = errors.Join(err, set(batch, running, row.Last))
	} else if row.was.needsKernel {
		err = errors.Join(err, batch.Delete(running, nil))
	}
	if len(row.words) > 0 {
		err = errors.Join(err, batch.Set(partWords.key(row.First, row.Last), row.words, nil), batch.Set(key(kindPiece, row.Last, row.First), nil, nil))
	}
	if len(row.charges) > 0 {
		err = errors.Join(err, set(batch, partCharges.key(row.First, row.Last), row.charges))
	}
	if len(row.failures) > 0 {
		err = errors.Join(err, set(batch, partFailures.key(row.First, row.Last), row.failures))
	}
	return err
}

func (r *Recorder) fold(row *row, commit sessionlog.Commit) error {
	if commit.Erased() {
		*row = emptied(row)
	}
	summary := &row.Summary
	if row.NeedsKernel, summary.Archive = commit.NeedsKernel(), ""; commit.Archived() {
		summary.Archive, summary.Purged = commit.Stub.Archive.File, commit.Stub.Purged
	}
	if summary.Status, row.Last = commit.Status, commit.Stream; summary.Damage != "" {
		return nil
	}
	// A consumer passes over a message that it cannot read. ReadTo follows the commit's link, and so notices.
	records, err := r.Log.ReadTo(r.ctx, commit, &row.At)
	if damage, ok := errors.AsType[*events.CorruptError](err); ok {
		r.Logger.Error("the log is damaged", "session", damage.SessionID, "seq", damage.Seq, "reason", damage.Reason)
		r.damaged.Inc()
		summary.Damage = damage.Error()
	} else if err != nil && !errors.Is(err, sessionlog.ErrErased) {
		return err
	}
	for i := range records {
		row.add(&records[i].Event)
	}
	return nil
}
