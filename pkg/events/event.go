// Package events defines reel's stored format: the envelope, the event types,
// the JSON Lines codec and the hash chain. docs/log-format.md is its reference.
//
// A session is a sequence of events numbered from 1. Each is either an input,
// which arrived from outside, or a decision, which the kernel derived from the
// events before it. Replay feeds the inputs again and compares the decisions.
package events

import (
	"fmt"
	"time"
)

// Version is the format version that this package reads and writes.
const Version = 1

// MaxValue is the largest user message, tool result or model response, in bytes.
const MaxValue = 16 << 20

// ErrTooLarge reports a value past MaxValue.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxValue>>20)

// Event is one line of a session's log.
type Event struct {
	SessionID string
	Seq       uint64
	Time      time.Time
	Actor     string
	// Cause is the seq of the event that this one answers, or 0.
	Cause   uint64
	TraceID string
	// Input marks an event that arrived from outside. All others are decisions.
	Input bool
	// More says that the next event was committed with this one, so a log that ends here was cut.
	More    bool
	Payload Payload
	// Hash chains this event's stored bytes to those before it.
	Hash string
}

// Type returns the event's type.
func (e *Event) Type() Type { return e.Payload.Type() }

// ID returns the event's id, "session_id:seq".
func (e *Event) ID() string { return fmt.Sprintf("%s:%d", e.SessionID, e.Seq) }

// CheckSessionID refuses an id that is not safe as a subject token, a key and a file name.
func CheckSessionID(id string) error {
	if !isSessionID(id) {
		return fmt.Errorf("session id %.140q is not allowed: use 1 to 128 letters, digits, '-' or '_'", id)
	}
	return nil
}

func isSessionID(id string) bool {
	for _, c := range []byte(id) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (c < 'A' || c > 'Z') && c != '-' && c != '_' {
			return false
		}
	}
	return len(id) >= 1 && len(id) <= 128
}

// Duration is a time.Duration that is written as text, such as "30s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 500ms, 30s or 5m", text)
	}
	*d = Duration(parsed)
	return nil
}
