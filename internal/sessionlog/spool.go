package sessionlog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/collate"
	"github.com/reel/reel/internal/pace"
	"github.com/reel/reel/pkg/events"
)

// stretches is how many parts of the stream are read at once. One reader leaves the server idle between its pages.
const stretches = 3

// Spool is a copy of the whole log in a temporary file, for a command that reads every session.
// One pass in stream order is several times quicker than following each session's links.
type Spool struct {
	// Sessions lists every session's id in alphabetical order.
	Sessions []string

	log *Log
	// stretches holds each session's lines, for one stretch of the stream after another.
	stretches []*collate.Table
	// counts is nil unless the pass missed commits that the server counts.
	counts map[string]uint64
	// end is the last commit that the pass took.
	end uint64
}

// Spool copies the log as it is now. The pacer may be nil.
func (l *Log) Spool(ctx context.Context, pacer *pace.Pacer) (_ *Spool, err error) {
	s := &Spool{log: l}
	whole, err := s.fill(ctx, pacer)
	for _, stretch := range s.stretches {
		s.Sessions = append(s.Sessions, stretch.Keys...)
	}
	if err == nil && !whole { // counting by session is slow, with many of them
		s.counts, err = l.counts(ctx)
		for subject := range s.counts {
			s.Sessions = append(s.Sessions, sessionOf(subject))
		}
		if err == nil {
			err = s.distrustReplaced(ctx)
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	slices.Sort(s.Sessions)
	s.Sessions = slices.Compact(s.Sessions)
	return s, nil
}

// fill reports whether it found as many commits as the server has. A consumer passes over a damaged one.
func (s *Spool) fill(ctx context.Context, pacer *pace.Pacer) (whole bool, _ error) {
	info, err := s.log.stream.Info(ctx)
	if err != nil {
		return false, err
	}
	for range stretches {
		table, err := collate.New()
		if err != nil {
			return false, err
		}
		s.stretches = append(s.stretches, table)
	}
	s.end = info.State.LastSeq
	start := max(info.State.FirstSeq, 1) - 1
	edge := func(i int) uint64 { return start + (s.end-start)*uint64(i)/stretches }
	var found atomic.Uint64
	tasks, ctx := errgroup.WithContext(ctx)
	for i, table := range s.stretches {
		tasks.Go(func() error {
			copied, err := s.copy(ctx, pacer, table, edge(i), edge(i+1))
			found.Add(copied)
			return err
		})
	}
	err = tasks.Wait()
	return found.Load() == info.State.Msgs, err
}

// copy adds the commits after one stream sequence, and through another, to a table.
func (s *Spool) copy(ctx context.Context, pacer *pace.Pacer, table *collate.Table, after, through uint64) (copied uint64, err error) {
	cursor := s.log.Scan(after, false)
	defer cursor.Close()
	for more := true; more && cursor.After < through; {
		pacer.Yield(ctx)
		var commits []Commit
		if commits, more, err = cursor.Next(ctx); err != nil || ctx.Err() != nil {
			return 0, cmp.Or(err, ctx.Err())
		}
		for _, commit := range commits {
			if commit.Stream > through {
				break
			}
			if copied++; len(commit.body) == 0 || commit.Erased() {
				commit.body = []byte("\n") // its events are elsewhere, and a blank line sends Read to the log
			}
			if err := table.Add(commit.SessionID, commit.body); err != nil {
				return 0, err
			}
		}
	}
	return copied, table.Finish()
}

// distrustReplaced sends Read to the log for the sessions that were archived or erased during the pass, which may have only their beginnings.
func (s *Spool) distrustReplaced(ctx context.Context) error {
	_, err := s.log.scanHeaders(ctx, s.end, func(commit Commit) {
		if subject := Subject(commit.SessionID); commit.replaces() && s.counts[subject] > 0 {
			s.counts[subject] = math.MaxUint64
		}
	})
	return err
}

// Read is Log.Read from a session's start. A session that is not whole here is read from the log, which can say what is wrong.
func (s *Spool) Read(ctx context.Context, id string) (records []events.Record, err error) {
	body, err := s.lines(id)
	if err == nil {
		records, err = s.log.Records(ctx, Commit{SessionID: id, body: body}, &Position{})
	}
	var commits uint64
	for i := range records {
		if !records[i].More {
			commits++
		}
	}
	if err != nil || commits < s.counts[Subject(id)] {
		return s.log.Read(ctx, id, &Position{})
	}
	return records, nil
}

func (s *Spool) lines(id string) (lines []byte, _ error) {
	for _, stretch := range s.stretches {
		more, err := stretch.Get(id)
		if err != nil {
			return nil, err
		}
		if lines != nil {
			more = append(lines, more...)
		}
		lines = more
	}
	return lines, nil
}

// Close frees the copy.
func (s *Spool) Close() {
	for _, stretch := range s.stretches {
		stretch.Close()
	}
}
