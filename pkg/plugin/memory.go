package plugin

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Memory is a back end for what agents remember. The memory-worker gives it its tools and its hook,
// takes each Owner from the session, checks sizes, and logs every save. Any call may be repeated.
type Memory interface {
	// Save replaces the owner's entry with that key, or forgets it if the text is empty.
	// The entry is then logged as the event EventSaved, with whatever Save has added to it.
	Save(ctx context.Context, entry *Entry) error
	// Read returns an entry, or nil.
	Read(ctx context.Context, owner Owner, key string) (*Entry, error)
	// Search returns at most limit of the owners' entries that fit the query, best first.
	// The empty query asks for the latest.
	Search(ctx context.Context, owners []Owner, query string, limit int) ([]Entry, error)
}

// EventSaved is the name of a memory's event "INSTANCE.saved", whose data is an Entry.
const EventSaved = "saved"

// MemoryRefusal is a Memory's error that the model should read as the tool's answer.
type MemoryRefusal string

func (r MemoryRefusal) Error() string { return string(r) }

// Owner says whose an entry is. Exactly one field is set.
type Owner struct {
	// User owns long-term memory, and Session working memory.
	User    string `json:"user,omitzero"`
	Session string `json:"session,omitzero"`
}

// Entry is one thing that is remembered.
type Entry struct {
	Owner
	Key       string    `json:"key"`
	Text      string    `json:"text,omitzero"`
	SavedAt   time.Time `json:"saved_at"`
	Embedding Embedding `json:"embedding,omitzero"`
}

// Embedding is an entry's meaning, as one model sees it.
type Embedding struct {
	Model  string `json:"model"`
	Vector Vector `json:"vector"`
}

// Vector is written as the base64 of its little-endian numbers, which is exact and a third the size of a list.
type Vector []float32

// MarshalText implements encoding.TextMarshaler.
func (v Vector) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Vector) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(data)%4 != 0 {
		return errors.New("a vector must be the base64 of 32-bit numbers")
	}
	*v = make(Vector, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, []float32(*v))
	return err
}

// Projection is a Memory that is built from its own events, so that each replica can have a copy and any
// copy can be lost. Its Save only checks and completes the entry, which comes back through Apply.
// The worker brings it up to the end of the log before every call.
type Projection interface {
	Memory
	// Attach comes first. It names the log, whose checkpoints mean nothing in any other.
	Attach(log string)
	// Checkpoint returns the last one that Apply has stored, or the zero one.
	Checkpoint(ctx context.Context) (Checkpoint, error)
	// Apply takes the instance's events between two checkpoints, in the log's order, and stores them
	// and the checkpoint to in one atomic step. If to is the zero one, it drops everything.
	// If its checkpoint is no longer from, as when processes share storage, it does nothing.
	Apply(ctx context.Context, from, to Checkpoint, own []events.Custom) error
}

// Checkpoint is a place in the log of all sessions.
type Checkpoint struct {
	Seq uint64 `json:"seq"`
	// Mark tells the commit there from one that took its place after a backup was restored.
	Mark string `json:"mark"`
}
