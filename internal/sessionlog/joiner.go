package sessionlog

import (
	"context"
	"fmt"

	"github.com/reel/reel/internal/shelf"
	"github.com/reel/reel/pkg/events"
)

// joinedSessions is how many sessions' ends a Joiner remembers. Any other costs a read.
const joinedSessions = 10_000

// Joiner verifies the commits of many sessions, for a follower that joins each of them wherever it stands.
type Joiner struct {
	log  *Log
	ends *shelf.Shelf[Position]
}

// Joiner returns one that knows no session yet.
func (l *Log) Joiner() *Joiner { return &Joiner{l, shelf.New[Position](joinedSessions)} }

// Records returns a commit's events, verified against the session's commit before it.
func (j *Joiner) Records(ctx context.Context, commit Commit) (_ []events.Record, err error) {
	at := j.ends.Take(commit.SessionID)
	if at.Stream != commit.Previous {
		if at, err = j.log.Preceding(ctx, commit); err != nil {
			return nil, fmt.Errorf("session %s: %w", commit.SessionID, err)
		}
	}
	records, err := j.log.Records(ctx, commit, &at)
	j.ends.Put(commit.SessionID, at, 1)
	return records, err
}
