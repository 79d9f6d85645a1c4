package sessionlog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/pkg/events"
)

// LastBefore returns the stream sequence of the last commit before a time, archived or not.
func (l *Log) LastBefore(ctx context.Context, t time.Time) (uint64, error) {
	last, err := l.StoredBefore(ctx, t)
	if err != nil || last == 0 {
		return 0, err
	}
	if commit, err := l.At(ctx, last); err != nil || commit.Stream != 0 {
		return last, err
	}
	// The time falls in a gap, which may have held later commits.
	var spans []span
	_, err = l.scanHeaders(ctx, last, func(c Commit) {
		if c.Archived() && c.Stub.First <= last && !c.Stub.Archive.Time.Before(t) {
			spans = append(spans, span{id: c.SessionID, first: c.Stub.First, last: c.Previous, stub: c.Stream})
		}
	})
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for i := 0; i < len(spans) && spans[i].first <= last && err == nil; i++ {
		var commits []Commit
		commits, err = l.commitsOf(ctx, spans[i])
		if j := slices.IndexFunc(commits, func(c Commit) bool { return !c.began().Before(t) }); j >= 0 {
			last = min(last, commits[j].Stream-1)
		}
	}
	return last, err
}

// began returns the time of an archived commit's first event.
func (c *Commit) began() time.Time {
	line, _, _ := bytes.Cut(c.body, []byte("\n"))
	first, _ := events.Decode(line) // its follower will meet the damage
	return first.Time
}

// StoredBefore returns the sequence before the first commit that the stream has from a time on.
func (l *Log) StoredBefore(ctx context.Context, t time.Time) (uint64, error) {
	consumer, err := l.js.CreateConsumer(ctx, Stream, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &t,
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: time.Second,
	})
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().Delivered.Stream, nil
}

// Preceding returns the position that a commit follows, for a reader that joins its session there.
func (l *Log) Preceding(ctx context.Context, commit Commit) (Position, error) {
	switch {
	case commit.before != nil:
		return *commit.before, nil
	case commit.Previous == 0 || commit.Erased(): // a tombstone follows any position
		return Position{}, nil
	case commit.Archived():
		return Position{Head: commit.Stub.Archive.Head, Stream: commit.Previous}, nil
	}
	previous, err := l.At(ctx, commit.Previous)
	if err != nil {
		return Position{}, err
	}
	if previous.Stream == 0 {
		if commit, err = l.movedOne(ctx, commit); err == nil {
			return *commit.before, nil
		} else if !unreadable(err) {
			return Position{}, err
		}
	}
	head, err := l.headOf(ctx, previous)
	return Position{Head: head, Stream: previous.Stream}, err
}

// headOf returns where a commit leaves its session, unverified.
func (l *Log) headOf(ctx context.Context, commit Commit) (events.Head, error) {
	if commit.Archived() {
		return commit.Stub.Archive.Head, nil
	}
	body, err := l.body(ctx, commit)
	if err != nil && !unreadable(err) {
		return events.Head{}, err
	}
	body = bytes.TrimSuffix(body, []byte("\n"))
	last, err := events.Decode(body[bytes.LastIndexByte(body, '\n')+1:])
	if err != nil {
		return events.Head{}, ErrUnanchored
	}
	return events.Head{Seq: last.Seq, Hash: last.Hash}, nil
}

// ErrUnanchored means that a commit cannot be verified.
var ErrUnanchored = errors.New("the session's commit before it cannot be read")

// Bucket opens a key-value bucket, or creates it with as many replicas as the log has.
func (l *Log) Bucket(ctx context.Context, name string) (jetstream.KeyValue, error) {
	bucket, err := l.js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return l.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: l.stream.CachedInfo().Config.Replicas})
	}
	return bucket, err
}
