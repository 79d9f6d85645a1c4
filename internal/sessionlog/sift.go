package sessionlog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/pkg/events"
)

// Mark returns a digest that tells a commit from any other.
func (c Commit) Mark() string {
	sum := sha256.Sum256(append([]byte(c.SessionID+" "+c.chunks+" "), c.body...))
	return hex.EncodeToString(sum[:12])
}

// At returns the commit with a stream sequence, or the zero Commit if there is none.
func (l *Log) At(ctx context.Context, stream uint64) (Commit, error) { return l.get(ctx, stream) }

func (l *Log) get(ctx context.Context, stream uint64, options ...jetstream.GetMsgOpt) (Commit, error) {
	msg, err := l.stream.GetMsg(ctx, stream, options...)
	if unreadable(err) {
		return Commit{}, nil
	}
	if err != nil {
		return Commit{}, err
	}
	return newCommit(msg.Subject, msg.Sequence, msg.Header, msg.Data), nil
}

// Sift returns a commit's events, verified, if the type of one may start with prefix. Other commits are not decoded.
func (l *Log) Sift(ctx context.Context, commit Commit, prefix string) ([]events.Record, error) {
	body, err := l.body(ctx, commit)
	if err == nil && !bytes.Contains(body, []byte(`"type":"`+prefix)) {
		return nil, nil
	}
	at, err := l.Preceding(ctx, commit)
	if err != nil {
		return nil, err
	}
	return l.Records(ctx, commit, &at)
}
