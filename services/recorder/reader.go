package recorder

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"iter"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/pkg/protocol"
)

// reader reads the store as it was at one moment. Its first error sticks, for its owner to report.
// It has one iterator, so each of its methods ends the loop of any other.
type reader struct {
	db   *pebble.Snapshot
	iter *pebble.Iterator
	err  error
	done func()

	// filter is the query's. demands and search are its facets and its text.
	filter  *protocol.Filter
	demands []facet
	search  search
}

func (s *store) read() (_ *reader, err error) {
	s.reading.RLock()
	rd := &reader{db: s.NewSnapshot(), done: s.reading.RUnlock}
	if rd.iter, err = rd.db.NewIter(nil); err != nil {
		defer rd.done()
		return nil, errors.Join(err, rd.db.Close())
	}
	return rd, nil
}

func (rd *reader) close() {
	_, _ = rd.iter.Close(), rd.db.Close()
	rd.done()
}

func (rd *reader) fail(err error) { rd.err = cmp.Or(rd.err, err) }

// between yields the keys in [low, high) with their values. Each is valid until the next.
func (rd *reader) between(low, high []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(_, _ []byte) bool) {
		rd.iter.SetBounds(low, high)
		for ok := rd.iter.SeekGE(low); ok && yield(rd.iter.Key(), rd.iter.Value()); {
			ok = rd.iter.Next()
		}
		rd.fail(rd.iter.Error())
	}
}

// value returns a key's value, or nil. It is valid until the reader moves.
func (rd *reader) value(key []byte) []byte {
	for _, value := range rd.between(key, append(key, 0)) {
		return value
	}
	return nil
}

// row returns a session's row, or nil.
func (rd *reader) row(first uint64) *row {
	data := rd.value(key(kindRow, first))
	if data == nil {
		return nil
	}
	row := new(row)
	rd.fail(json.Unmarshal(data, row))
	return row
}

// pieces yields one part of a session, oldest first. Each piece is valid until the next.
func (rd *reader) pieces(p part, row *row) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, piece := range rd.between(p.key(row.First, 0), p.key(row.First, math.MaxUint64)) {
			if !yield(piece) {
				return
			}
		}
	}
}

// entry is a charge or a failure.
type entry interface {
	concerns(f *protocol.Filter, fork uint64) bool
}

// entries yields the charges or failures that are a session's own, and that the filter does not rule out.
func (rd *reader) entries[E entry](p part, row *row) iter.Seq[E] {
	return func(yield func(E) bool) {
		for piece := range rd.pieces(p, row) {
			var list []E
			rd.fail(json.Unmarshal(piece, &list))
			for _, e := range list {
				if e.concerns(rd.filter, row.Fork) && !yield(e) {
					return
				}
			}
		}
	}
}
