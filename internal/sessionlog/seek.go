package sessionlog

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/pkg/events"
)

// LastBefore returns the stream sequence of the last commit that was stored before a time.
func (l *Log) LastBefore(ctx context.Context, t time.Time) (uint64, error) {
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
	if commit.Previous == 0 {
		return Position{}, nil
	}
	var body []byte
	msg, err := l.stream.GetMsg(ctx, commit.Previous)
	if err == nil {
		body, err = l.body(ctx, newCommit(msg.Subject, msg.Sequence, msg.Header, msg.Data))
	}
	if err != nil && !unreadable(err) {
		return Position{}, err
	}
	body = bytes.TrimSuffix(body, []byte("\n"))
	last, err := events.Decode(body[bytes.LastIndexByte(body, '\n')+1:])
	if err != nil {
		return Position{}, ErrUnanchored
	}
	return Position{Head: events.Head{Seq: last.Seq, Hash: last.Hash}, Stream: commit.Previous}, nil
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
