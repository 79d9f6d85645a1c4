package sessionlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/squeeze"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// ErrConflict means that the session's log has moved past the position that the writer knew.
var ErrConflict = errors.New("the session has a newer commit")

var buffers = sync.Pool{New: func() any { return new([8 << 10]byte) }}

// Append seals the events and commits them as one, provided that the log still ends at the given
// position. It returns the new position. After any error the commit may
// or may not be on disk: read the log again. The fence means that it is never there twice.
func (l *Log) Append(ctx context.Context, at Position, standing Standing, batch []events.Event) (Position, error) {
	buffer := buffers.Get().(*[8 << 10]byte)
	defer buffers.Put(buffer)
	lines, head := buffer[:0], at.Head
	for i := range batch {
		e := &batch[i]
		e.More = i < len(batch)-1
		var err error
		if lines, err = events.Seal(lines, e, head.Hash); err != nil {
			return at, protocol.Errorf(protocol.CodeInvalid, "%v", err)
		}
		head = events.Head{Seq: e.Seq, Hash: e.Hash}
	}
	return l.AppendSealed(ctx, batch[0].SessionID, at, standing, lines, head)
}

// AppendSealed is Append for lines that already continue the chain, up to head.
func (l *Log) AppendSealed(ctx context.Context, id string, at Position, standing Standing, lines []byte, head events.Head) (Position, error) {
	previous := []string{strconv.FormatUint(at.Stream, 10)}
	msg := &nats.Msg{Subject: Subject(id), Header: nats.Header{
		jetstream.ExpectedLastSubjSeqHeader: previous,
		headerPrevious:                      previous,
		headerStatus:                        {string(standing.Status)},
	}}
	if standing.Watch {
		msg.Header[headerWatch] = []string{"1"}
	}
	if standing.Frozen {
		msg.Header[headerFrozen] = []string{"1"}
	}
	if len(lines) > l.chunkSize {
		chunks, err := l.storeChunks(ctx, id, lines)
		if err != nil {
			return at, fmt.Errorf("cannot store a large value: %w", err)
		}
		lines, msg.Header[headerChunks] = nil, []string{chunks}
	}
	stream, err := l.committer.commit(msg, lines)
	if err != nil {
		return at, err
	}
	return Position{head, stream, standing.Frozen}, nil
}

// storeChunks makes a large body durable before the commit that refers to it.
func (l *Log) storeChunks(ctx context.Context, id string, body []byte) (string, error) {
	var sequences []string
	for chunk := range slices.Chunk(body, l.chunkSize) {
		ack, err := l.js.Publish(ctx, "reel.chunk."+id, squeeze.Encode(chunk))
		if err != nil {
			return "", err
		}
		sequences = append(sequences, strconv.FormatUint(ack.Sequence, 10))
	}
	return strings.Join(sequences, " "), nil
}
