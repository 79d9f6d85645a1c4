package client

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// tailEvery is how often a tail looks for commits.
	tailEvery = 100 * time.Millisecond
	// A tail reads up to tailPage commits at a time, tailReads of them at once.
	tailPage, tailReads = 200, 16
)

// Types picks events by type. With none, it picks all.
type Types []events.Type

// ParseTypes reads lists such as "tool_call,turn_end". A plugin's own types have a dot in their names.
func ParseTypes(lists []string) (types Types, err error) {
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		switch t := events.Type(strings.TrimSpace(name)); {
		case t == "":
		case slices.Contains(events.Types(), t) || strings.Contains(name, "."):
			types = append(types, t)
		default:
			return nil, protocol.Errorf(protocol.CodeInvalid, "the type %.40q is not one of %v", t, events.Types())
		}
	}
	return types, nil
}

// Picks reports whether a record is of one of the types.
func (t Types) Picks(record *events.Record) bool {
	return len(t) == 0 || slices.Contains(t, record.Type())
}

// Tail watches all sessions. It reads the log in order, so it misses nothing however slow its reader is.
type Tail struct {
	// After is the stream sequence of the last commit that it has dealt with. Setting it resumes an earlier tail.
	After uint64

	client *Client
	filter protocol.Filter
	types  Types
	joiner *sessionlog.Joiner
	refill *sessionlog.Refill
	// behind says that the log goes on past the last page.
	behind bool
}

// Tail starts to watch at the filter's Since, or else now. Only a filter needs a recorder.
func (c *Client) Tail(ctx context.Context, filter protocol.Filter, types Types) (_ *Tail, err error) {
	t := &Tail{client: c, filter: filter, types: types, joiner: c.Log.Joiner(), refill: c.Log.Refill()}
	if filter == (protocol.Filter{}) {
		t.After, err = c.Log.End(ctx)
		return t, err
	}
	place, err := c.askRecorder[api.Place](ctx, api.Seek, &filter)
	t.After = place.After
	return t, err
}

// Commits yields the picked events of each commit, with After at that commit, until ctx ends. Every few seconds
// it yields none, as a sign of life. An error does not end it: damage is passed over, and an outage is waited out.
func (t *Tail) Commits(ctx context.Context) iter.Seq2[[]events.Record, error] {
	return func(yield func([]events.Record, error) bool) {
		defer t.refill.Close()
		for heard, failing := time.Now(), false; ctx.Err() == nil; {
			commits, through, err := t.next(ctx)
			for i := 0; i < len(commits) && err == nil; i++ {
				records, fault := t.joiner.Records(ctx, commits[i])
				records = slices.DeleteFunc(records, func(r events.Record) bool { return !t.types.Picks(&r) })
				if errors.Is(fault, sessionlog.ErrErased) { // its tombstone will come
					fault = nil
				}
				if fault != nil && !isDamage(fault) {
					err = fault
				} else if t.After = commits[i].Stream; (len(records) > 0 || fault != nil) && !yield(records, fault) {
					return
				}
			}
			if err == nil {
				t.After = through
			} else if !failing && ctx.Err() == nil && !yield(nil, err) {
				return
			}
			if time.Since(heard) > pollEvery {
				if heard = time.Now(); !yield(nil, nil) {
					return
				}
			}
			if failing = err != nil; failing || !t.behind {
				bus.Sleep(ctx, tailEvery)
			}
		}
	}
}

func isDamage(err error) bool {
	_, corrupt := errors.AsType[*events.CorruptError](err)
	return corrupt || errors.Is(err, sessionlog.ErrUnanchored)
}

// next returns the commits that pass the filter among the next page, and where that page ends.
func (t *Tail) next(ctx context.Context) (commits []sessionlog.Commit, through uint64, err error) {
	end, err := t.client.Log.End(ctx)
	if t.behind = false; err != nil || end <= t.After {
		return nil, t.After, err
	}
	through = min(end, t.After+tailPage)
	commits = make([]sessionlog.Commit, through-t.After)
	reads, reading := errgroup.WithContext(ctx)
	reads.SetLimit(tailReads)
	for i := range commits {
		reads.Go(func() (err error) {
			commits[i], err = t.client.Log.At(reading, t.After+uint64(i)+1)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, 0, err
	}
	commits = slices.DeleteFunc(commits, func(c sessionlog.Commit) bool { return c.Stream == 0 })
	if commits, through, err = t.refill.Merge(ctx, t.After, through, commits); err != nil {
		return nil, 0, err
	}
	t.behind = through < end
	// A commit's own status counts, since by now the session may have moved on.
	commits = slices.DeleteFunc(commits, func(c sessionlog.Commit) bool { return t.filter.Status != "" && c.Status != t.filter.Status })
	commits, err = t.passing(ctx, commits, through)
	return commits, through, err
}

// passing returns the commits of the sessions that pass the rest of the filter.
func (t *Tail) passing(ctx context.Context, commits []sessionlog.Commit, through uint64) ([]sessionlog.Commit, error) {
	request := api.ListRequest{Filter: t.filter, Through: through}
	if request.Status, request.Since = "", (time.Time{}); len(commits) == 0 || request.Filter == (protocol.Filter{}) {
		return commits, nil
	}
	for _, commit := range commits {
		if !slices.Contains(request.Only, commit.SessionID) {
			request.Only = append(request.Only, commit.SessionID)
		}
	}
	list, err := t.client.askRecorder[api.List](ctx, api.ListSessions, &request)
	return slices.DeleteFunc(commits, func(c sessionlog.Commit) bool {
		return !slices.ContainsFunc(list.Sessions, func(s protocol.Summary) bool { return s.SessionID == c.SessionID })
	}), err
}
