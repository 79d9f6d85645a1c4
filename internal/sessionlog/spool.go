package sessionlog

import (
	"context"
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/collate"
	"github.com/reel/reel/internal/pace"
	"github.com/reel/reel/pkg/events"
)

// Spool is a copy of the whole log in a temporary file, for a command that reads every session.
// One pass in stream order is several times quicker than following each session's links.
type Spool struct {
	// Sessions lists every session's id in alphabetical order.
	Sessions []string

	log    *Log
	bodies *collate.Table
	// counts is nil unless the pass missed commits that the server counts.
	counts map[string]uint64
	// end is the last commit that the pass took.
	end uint64
}

// Spool copies the log as it is now. The pacer may be nil.
func (l *Log) Spool(ctx context.Context, pacer *pace.Pacer) (_ *Spool, err error) {
	s := &Spool{log: l}
	if s.bodies, err = collate.New(); err != nil {
		return nil, err
	}
	whole, err := s.fill(ctx, pacer)
	if s.Sessions = s.bodies.Keys; err == nil && !whole { // counting by session is slow, with many of them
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
	stream, err := s.log.js.Stream(ctx, Stream)
	if err != nil {
		return false, err
	}
	state := stream.CachedInfo().State
	s.end = state.LastSeq
	// The next pages are fetched while the file is written, which takes about as long.
	pages := make(chan []Commit, 2)
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		defer close(pages)
		return s.fetch(ctx, pacer, pages)
	})
	var found uint64
	tasks.Go(func() error {
		for commits := range pages {
			for _, commit := range commits {
				if commit.Stream > s.end {
					break
				}
				if found++; len(commit.body) == 0 || commit.Erased() {
					commit.body = []byte("\n") // its events are elsewhere, and a blank line sends Read to the log
				}
				if err := s.bodies.Add(commit.SessionID, commit.body); err != nil {
					return err
				}
			}
		}
		return s.bodies.Finish()
	})
	err = tasks.Wait()
	return found == state.Msgs, err
}

func (s *Spool) fetch(ctx context.Context, pacer *pace.Pacer, pages chan<- []Commit) (err error) {
	cursor := s.log.Scan(0, false)
	defer cursor.Close()
	for more := true; more && err == nil && cursor.After < s.end; err = errors.Join(err, ctx.Err()) {
		pacer.Yield(ctx)
		var commits []Commit
		commits, more, err = cursor.Next(ctx)
		select {
		case pages <- commits:
		case <-ctx.Done():
		}
	}
	return err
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
	body, err := s.bodies.Get(id)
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

// Close frees the copy.
func (s *Spool) Close() { s.bodies.Close() }
