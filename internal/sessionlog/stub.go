package sessionlog

import (
	"context"
	"encoding/json/v2"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/pkg/events"
)

// ErrErased means that a commit cannot be read because its session has since been erased. The tombstone comes later in the log.
var ErrErased = errors.New("the session has just been erased")

// anyone stands for every emitter, in a session that could not be read.
const anyone = "*"

// Stub is a header of the commit that takes the place of all of a session's earlier ones.
// That commit is a tombstone, or else it has no events and says where they are archived.
type Stub struct {
	// First is the stream sequence of the session's first commit.
	First uint64 `json:"first"`
	// Emitters lists the actors of the session's custom events, so that a projection need not read it to know that it has none.
	Emitters []string `json:"emitters,omitempty"`
	// Purged says that some of its commits went by a purge, so their bytes may still be in the server's files.
	Purged bool `json:"purged,omitzero"`

	Archive Archive `json:"archive,omitzero"`
	// Borrowed lists earlier archives that were left for their owners. An erasure must still reach them.
	Borrowed []Holding `json:"borrowed,omitempty"`
}

// Holding is an archive's file, and the data directory that wrote it. A log on an outside server names none.
type Holding struct {
	File  string `json:"file"`
	Owner string `json:"owner,omitzero"`
}

// Archive is the file that holds a session from its start.
type Archive struct {
	Holding
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
	// Head is its last event, and Time that event's.
	events.Head
	Time time.Time `json:"ts"`
	// Chunks is a sequence of ChunkStream. No later commit of the session has a chunk at or before it.
	Chunks uint64 `json:"chunks"`
}

// Archived reports whether the commit is the stub of an archive.
func (c *Commit) Archived() bool { return c.Stub != nil && !c.Erased() }

// Erased reports whether the commit is a tombstone.
func (c *Commit) Erased() bool { return c.Status == events.Erased }

// replaces reports whether the commit stands for all that came before it.
func (c *Commit) replaces() bool { return c.Stub != nil || c.Erased() }

// Emitted reports whether the session may have had a custom event of one of the actors. The stub may be nil.
func (s *Stub) Emitted(actors []string) bool {
	return s != nil && slices.ContainsFunc(s.Emitters, func(e string) bool { return e == anyone || slices.Contains(actors, e) })
}

// Files returns every archive that the stub names. The stub may be nil.
func (s *Stub) Files() []Holding {
	if s == nil || s.Archive.File == "" {
		return nil
	}
	return append([]Holding{s.Archive.Holding}, s.Borrowed...)
}

func (s *Stub) noteEmitters(records []events.Record) {
	for i := range records {
		if _, custom := records[i].Payload.(*events.Custom); custom && !slices.Contains(s.Emitters, records[i].Actor) {
			s.Emitters = append(s.Emitters, records[i].Actor)
		}
	}
}

// parseStub returns nil for a header that is absent or unreadable. A commit with no events then reads as damaged.
func parseStub(header string) (stub *Stub) {
	if header == "" || json.Unmarshal([]byte(header), &stub) != nil {
		return nil
	}
	return stub
}

// AppendStub commits an archive's stub, provided that last is still the session's last commit.
func (l *Log) AppendStub(last Commit, stub Stub) error {
	return l.appendStub(last, last.Status, stub, nil)
}

func (l *Log) appendStub(last Commit, status events.Status, stub Stub, body []byte) error {
	header, err := json.Marshal(&stub)
	if err != nil {
		return err
	}
	previous := []string{strconv.FormatUint(last.Stream, 10)}
	_, err = l.committer.commit(&nats.Msg{Subject: Subject(last.SessionID), Header: nats.Header{
		jetstream.ExpectedLastSubjSeqHeader: previous, headerPrevious: previous, headerStatus: {string(status)}, headerStub: {string(header)},
	}}, body)
	return err
}

// Replacement returns a session's latest stub or tombstone if that comes after a stream sequence, or else the zero Commit.
// If damage hides the answer, it returns ErrUnanchored.
func (l *Log) Replacement(ctx context.Context, id string, after uint64) (Commit, error) {
	for tried := uint64(0); ; {
		commit, err := l.Glance(ctx, id)
		if err == nil && commit.Stream == tried {
			err = ErrUnanchored
		}
		tried = commit.Stream
		for err == nil && commit.Stream != 0 {
			switch {
			case commit.Stream > after && commit.replaces():
				return commit, nil
			case commit.Previous <= after || commit.Previous >= commit.Stream:
				return Commit{}, nil
			}
			commit, err = l.At(ctx, commit.Previous) // it is gone if a newer replacement has come meanwhile
		}
		if err != nil {
			return Commit{}, err
		}
	}
}

// moved returns a session's commits in (after, through] if they have left the stream for an archive, and nothing if they are merely lost.
func (l *Log) moved(ctx context.Context, id string, after, through uint64) ([]Commit, error) {
	stub, err := l.Replacement(ctx, id, through)
	switch {
	case errors.Is(err, ErrUnanchored) || err == nil && stub.Stream == 0:
		return nil, nil
	case err != nil:
		return nil, err
	case stub.Erased():
		return nil, ErrErased
	}
	commits, err := l.unpack(ctx, stub)
	return slices.DeleteFunc(commits, func(c Commit) bool { return c.Stream <= after || c.Stream > through }), err
}

// movedOne is moved for one commit. If that is merely lost, the error is one that unreadable knows.
func (l *Log) movedOne(ctx context.Context, commit Commit) (Commit, error) {
	moved, err := l.moved(ctx, commit.SessionID, commit.Stream-1, commit.Stream)
	if len(moved) == 1 {
		return moved[0], nil
	}
	if err == nil {
		err = jetstream.ErrMsgNotFound
	}
	return Commit{}, err
}

// archivedRecords is Records for an archive's stub. Only a reader that is behind needs the file.
func (l *Log) archivedRecords(ctx context.Context, stub Commit, at *Position) (records []events.Record, err error) {
	head := stub.Stub.Archive.Head
	if at.Head != head {
		commits, err := l.unpack(ctx, stub)
		if err != nil {
			return nil, err
		}
		after := at.Stream
		if records, err = l.recordsOf(ctx, slices.DeleteFunc(commits, func(c Commit) bool { return c.Stream <= after }), at); err != nil {
			return records, err
		}
	}
	if at.Head != head {
		return records, &events.CorruptError{SessionID: stub.SessionID, Seq: min(at.Seq+1, head.Seq), Reason: "the archive does not end where its stub says"}
	}
	*at = Position{Head: head, Stream: stub.Stream}
	return records, nil
}
