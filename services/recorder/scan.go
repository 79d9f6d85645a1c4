package recorder

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/go-json-experiment/json"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

// pageTime ends a page well before its client would ask again.
const pageTime = 500 * time.Millisecond

// visitor is given each session that passes a filter, and says when its page is full.
type visitor func(*reader, *row) (full bool, err error)

// scan catches up, and then visits one page of sessions, the latest to start first. It returns where the next begins.
func (r *Recorder) scan(request *api.ListRequest, visit visitor) (next string, err error) {
	before, err := strconv.ParseUint(cmp.Or(request.After, strconv.FormatUint(request.Through+1, 10)), 10, 64)
	if err != nil {
		return "", protocol.Errorf(protocol.CodeInvalid, "%.40q is not a page's \"next\"", request.After)
	}
	rd := &reader{filter: &request.Filter}
	if rd.search, err = parseSearch(request.Text); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(r.ctx, time.Second)
	defer cancel()
	if err := r.catchUp(ctx, request.Through); err != nil {
		return "", protocol.Errorf(protocol.CodeUnavailable, "the recorder is at commit %d of %d", r.Checkpoint(), request.Through)
	}
	if rd.iter, err = r.store.NewIter(nil); err != nil {
		return "", err
	}
	defer rd.iter.Close()

	ids, paged := r.startedBefore(before), len(request.Only) == 0
	if !paged {
		ids = named(request.Only)
	}
	started := time.Now()
	for id, err := range ids {
		var row row
		var found, full bool
		if err == nil {
			found, err = r.store.get(keyRow(id), &row)
		}
		if err == nil && found && rd.matches(&row) {
			full, err = visit(rd, &row)
		}
		if err = cmp.Or(err, rd.err); err != nil {
			return "", err
		}
		if paged && (full || time.Since(started) > pageTime) {
			return strconv.FormatUint(row.First, 10), nil
		}
	}
	return "", nil
}

// startedBefore yields the sessions whose first commit is before a stream sequence, the latest first.
func (r *Recorder) startedBefore(stream uint64) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		keys, err := r.store.NewIter(&pebble.IterOptions{LowerBound: keyStarted(0), UpperBound: keyStarted(stream)})
		if err != nil {
			yield("", err)
			return
		}
		defer keys.Close()
		for keys.Last(); keys.Valid(); keys.Prev() {
			var id string
			if err := json.Unmarshal(keys.Value(), &id); !yield(id, err) {
				return
			}
		}
		if err := keys.Error(); err != nil {
			yield("", err)
		}
	}
}

func named(ids []string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, id := range ids {
			if !yield(id, nil) {
				return
			}
		}
	}
}

// reader reads sessions' parts for one query. Its first error sticks, for scan to report.
type reader struct {
	filter *protocol.Filter
	search search
	iter   *pebble.Iterator
	err    error
}

func (rd *reader) matches(row *row) bool {
	s, f := &row.Summary, rd.filter
	return (f.Agent == "" || slices.Contains(s.Agents, f.Agent)) &&
		(f.User == "" || f.User == s.User) &&
		(f.Status == "" || f.Status == s.Status) &&
		(f.Tool == "" || slices.Contains(s.Tools, f.Tool)) &&
		(f.Model == "" || slices.Contains(s.Models, f.Model)) &&
		(!f.Unknown || len(s.Unknown) > 0) &&
		!s.UpdatedAt.Before(f.Since) &&
		(len(rd.search) == 0 || rd.search.foundIn(rd.pieces(partWords, row)))
}

// pieces yields one part of a session, oldest first. Each piece is valid until the next.
func (rd *reader) pieces(p part, row *row) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		first := p.key(row.First, 0)
		rd.iter.SetBounds(first, p.key(row.First, math.MaxUint64))
		for ok := rd.iter.SeekGE(first); ok && yield(rd.iter.Value()); {
			ok = rd.iter.Next()
		}
		rd.err = cmp.Or(rd.err, rd.iter.Error())
	}
}

// entries yields the charges or failures that are a session's own, and that the filter does not rule out.
func entries[E interface {
	concerns(*protocol.Filter, *row) bool
}](rd *reader, p part, row *row) iter.Seq[E] {
	return func(yield func(E) bool) {
		for piece := range rd.pieces(p, row) {
			var list []E
			rd.err = cmp.Or(rd.err, json.Unmarshal(piece, &list))
			for _, entry := range list {
				if entry.concerns(rd.filter, row) && !yield(entry) {
					return
				}
			}
		}
	}
}
