// Package recording defines the files of the jsonl observer. docs/recording.md is its reference.
//
// A file's first line is a header, which says what the file keeps. Each other line is an event,
// with the bytes that the log has, or a Snapshot that stands for some events that were dropped.
package recording

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/events"
)

// Ext ends the name of every file.
const Ext = ".jsonl"

// Tier says what a file keeps. The zero Tier keeps everything.
type Tier struct {
	// Types is the allowlist of event types.
	Types []events.Type `json:"types,omitempty"`
	// Sample is the share of sessions.
	Sample float64 `json:"sample,omitzero"`
	// Tail is how many of each session's last events are kept after its snapshot.
	Tail int `json:"tail,omitzero"`
}

// Thins reports whether the tier leaves out events of the sessions that it keeps.
func (t Tier) Thins() bool { return len(t.Types) > 0 || t.Tail > 0 }

// Partial reports whether the tier leaves anything out.
func (t Tier) Partial() bool { return t.Thins() || t.Sample > 0 }

// Samples reports whether a session is in the sample. That depends on its id alone, and a larger sample includes a smaller one.
func (t Tier) Samples(id string) bool {
	if t.Sample == 0 {
		return true
	}
	sum := sha256.Sum256([]byte(id))
	return float64(binary.BigEndian.Uint32(sum[:])) < t.Sample*(1<<32)
}

// String says what is kept, as in "only turn_end events of 10% of sessions".
func (t Tier) String() string {
	what, whose := "all events", "each session"
	if t.Sample > 0 {
		whose = fmt.Sprintf("%.6g%% of sessions", 100*t.Sample)
	}
	if t.Tail > 0 {
		what = fmt.Sprintf("a snapshot and the last %d events", t.Tail)
	}
	if len(t.Types) > 0 {
		var names []string
		for _, name := range t.Types {
			names = append(names, string(name))
		}
		what = "only the " + strings.Join(names, ", ") + " events"
	}
	return what + " of " + whose
}

type header struct {
	Version int  `json:"reel_recording"`
	Partial bool `json:"partial"`
	Tier
}

// Header returns the first line of a file of this tier.
func (t Tier) Header() ([]byte, error) { return json.Marshal(header{events.Version, t.Partial(), t}) }

// IsHeader reports whether a line begins a recording.
func IsHeader(line []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(line, "\uFEFF \t"), []byte(`{"reel_recording":`))
}

// ParseHeader returns the tier that a header names.
func ParseHeader(line []byte) (Tier, error) {
	var h header
	if err := json.Unmarshal(line, &h); err != nil {
		return Tier{}, err
	}
	if h.Version != events.Version {
		return Tier{}, fmt.Errorf("recording version %d is unknown: this reel reads version %d", h.Version, events.Version)
	}
	return h.Tier, nil
}

// SessionOf returns the session that an event or a snapshot belongs to, or "" if the line does not tell.
func SessionOf(line []byte) string {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"v":1,"session_id":"`)); ok {
		id, _, _ := bytes.Cut(rest[:min(len(rest), 129)], []byte(`"`))
		return string(id)
	}
	var named struct {
		ID string `json:"session_id"`
	}
	_ = json.Unmarshal(line, &named) // a damaged line may still get as far as the id
	return named.ID
}

// Entry is a line after the header. For a snapshot, the Record has only SessionID, Seq, Hash and Line.
type Entry struct {
	events.Record
	Snapshot *Snapshot
}

// First returns the first seq that the entry stands for. Seq is the last.
func (e *Entry) First() uint64 {
	if e.Snapshot != nil {
		return e.Snapshot.From
	}
	return e.Seq
}

// Decode parses a line after the header, and keeps it.
func Decode(line []byte) (entry Entry, err error) {
	entry.Line = line
	if entry.Event, err = events.Decode(line); err == nil {
		return entry, nil
	}
	var stored storedSnapshot
	if json.Unmarshal(line, &stored) != nil || stored.Snapshot == nil {
		return entry, err
	}
	if s := stored.Snapshot; s.From == 0 || s.Through < s.From {
		return entry, errors.New("the snapshot does not say which events it stands for")
	}
	entry.Snapshot, entry.Event = stored.Snapshot, events.Event{SessionID: stored.SessionID, Seq: stored.Snapshot.Through, Hash: stored.Snapshot.Hash}
	return entry, nil
}
