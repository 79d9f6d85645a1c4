package sessionlog

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/squeeze"
	"github.com/reel/reel/pkg/events"
)

// Standing is where a session stands after a commit. It lets a reader find running sessions from headers alone.
type Standing struct {
	Status events.Status
	// Watch says that the session needs a kernel although it is not running.
	Watch bool
	// Frozen says that the turn in progress came with an import, so its work is not this log's to do.
	Frozen bool
}

// NeedsKernel reports whether a kernel must pick the session up, without being asked.
func (s Standing) NeedsKernel() bool { return !s.Frozen && (s.Status == events.Running || s.Watch) }

// Commit is one stored message: the events of one transition.
type Commit struct {
	SessionID string
	// Stream is its stream sequence, and Previous that of the session's commit before it.
	Stream, Previous uint64
	Standing
	// Stub is set if it takes the place of the commits before it.
	Stub *Stub
	// AfterRemoval says that a gap in the stream before it comes of archiving or erasing.
	AfterRemoval bool

	body   []byte
	chunks string
	lost   bool
	// before is the position that it follows, if it comes from an archive. damage is set if it stands for one that cannot be read.
	before *Position
	damage *events.CorruptError
}

// Lost reports whether the commit stands for a session's last, which the server counts but cannot read.
func (c *Commit) Lost() bool { return c.lost }

func newCommit(subject string, stream uint64, header nats.Header, stored []byte) Commit {
	previous, _ := strconv.ParseUint(header.Get(headerPrevious), 10, 64) // a bad link shows as a gap in seq
	standing := Standing{events.Status(header.Get(headerStatus)), header.Get(headerWatch) != "", header.Get(headerFrozen) != ""}
	return Commit{
		SessionID: sessionOf(subject), Stream: stream, Previous: previous, Standing: standing, Stub: parseStub(header.Get(headerStub)),
		body: squeeze.Decode(stored), chunks: header.Get(headerChunks),
	}
}

// Records decodes and verifies the commit that follows a position, and moves the position past it.
func (l *Log) Records(ctx context.Context, commit Commit, at *Position) (records []events.Record, err error) {
	if commit.Archived() {
		return l.archivedRecords(ctx, commit, at)
	}
	body, err := l.body(ctx, commit)
	if unreadable(err) {
		return nil, &events.CorruptError{SessionID: commit.SessionID, Seq: at.Seq + 1, Reason: "a chunk of a large value is missing"}
	}
	if err != nil {
		return nil, err
	}
	id, head := commit.SessionID, at.Head
	records = make([]events.Record, 0, bytes.Count(body, []byte("\n")))
	for line := range bytes.Lines(body) {
		record := events.Record{Line: bytes.TrimSuffix(line, []byte("\n"))}
		if record.Event, err = events.Decode(record.Line); err == nil && record.SessionID != id {
			err = fmt.Errorf("the event is session %s's", record.SessionID)
		}
		if err != nil {
			return records, &events.CorruptError{SessionID: id, Seq: head.Seq + 1, Reason: err.Error()}
		}
		if err := head.Advance(&record); err != nil {
			return records, err
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil, &events.CorruptError{SessionID: id, Seq: head.Seq + 1, Reason: "the commit holds no readable event"}
	}
	if err := events.CheckEnd(&records[len(records)-1].Event); err != nil {
		return records, err
	}
	*at = Position{head, commit.Stream, commit.Frozen}
	return records, nil
}

// body returns a commit's lines, unverified.
func (l *Log) body(ctx context.Context, commit Commit) ([]byte, error) {
	if commit.damage != nil {
		return nil, commit.damage
	}
	if commit.chunks == "" {
		return commit.body, nil
	}
	var body []byte
	for field := range strings.FieldsSeq(commit.chunks) {
		sequence, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, jetstream.ErrMsgNotFound
		}
		chunk, err := l.chunks.GetMsg(ctx, sequence)
		if unreadable(err) {
			moved, err := l.movedOne(ctx, commit)
			return moved.body, err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read a large value of session %s: %w", commit.SessionID, err)
		}
		body = append(body, squeeze.Decode(chunk.Data)...)
	}
	return body, nil
}
