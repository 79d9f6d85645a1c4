package recorder

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/protocol"
)

// Pebble keeps a value that was deleted or replaced until it rewrites the file. So a tombstone's batch lists, in
// the mark, the keys that held the session's text, and the recorder has their files rewritten before it goes on.

// keyRange is the keys from Low to High, both included.
type keyRange struct{ Low, High []byte }

// emptied returns a row for a tombstone to be folded into. It keeps only what it takes to undo the indexes.
func emptied(old *row) row {
	return row{Summary: protocol.Summary{SessionID: old.Summary.SessionID}, First: old.First, was: old.was, erasing: true}
}

// erase deletes a session's pieces and snapshot, and returns the keys whose old values must go.
func (s *store) erase(batch *pebble.Batch, row *row) (stale []keyRange, err error) {
	snapshot, rowKey := keySnapshot(row.Summary.SessionID), key(kindRow, row.First)
	stale, err = []keyRange{{snapshot, snapshot}, {rowKey, rowKey}}, batch.Delete(snapshot, nil)
	// Any of the run's rollups may once have named its user or its labels.
	run := row.First / runLength
	for _, f := range []family{byUser, byLabels} {
		stale = append(stale, keyRange{key(byte(f), run), key(byte(f), run+1)})
	}
	for _, p := range []part{partWords, partCharges, partFailures} {
		pieces := keyRange{p.key(row.First, 0), p.key(row.First, math.MaxUint64)}
		stale, err = append(stale, pieces), errors.Join(err, s.deleteAll(batch, pieces))
	}
	return stale, err
}

func (s *store) deleteAll(batch *pebble.Batch, keys keyRange) error {
	iter, err := s.NewIter(&pebble.IterOptions{LowerBound: keys.Low, UpperBound: keys.High})
	if err != nil {
		return err
	}
	for ok := iter.First(); ok && err == nil; ok = iter.Next() {
		err = batch.Delete(iter.Key(), nil)
	}
	return errors.Join(err, iter.Close())
}

// scrub rewrites the files that hold the mark's stale values, and waits until the old ones are gone.
func (s *store) scrub(ctx context.Context) error {
	if len(s.mark.Stale) == 0 {
		return nil
	}
	for _, keys := range s.mark.Stale {
		if err := s.Compact(ctx, keys.Low, append(slices.Clip(keys.High), 0), false); err != nil {
			return err
		}
	}
	for files := s.Metrics().Table; files.ObsoleteCount > 0 || files.ZombieCount > 0; files = s.Metrics().Table {
		if !bus.Sleep(ctx, 10*time.Millisecond) {
			return ctx.Err()
		}
	}
	batch, mark := s.NewBatch(), s.mark
	defer batch.Close()
	mark.Stale, s.dear = nil, true
	return s.commit(batch, mark)
}
