// Package snapshot rebuilds a session's state: from a stored snapshot and the tail of its log, or from the log alone.
package snapshot

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
)

// Snapshot is a session's state at a position in its log. The zero value is the start of any session.
type Snapshot struct {
	At    sessionlog.Position
	State session.State
}

type stored struct {
	Version int
	Snapshot
}

// Encode returns the snapshot as it is stored.
func (s *Snapshot) Encode() (jsontext.Value, error) {
	return json.Marshal(&stored{session.StateVersion, *s}, json.OmitZeroStructFields(true))
}

// Decode returns a stored snapshot. One that this version cannot use gives the zero Snapshot, which costs only time.
func Decode(data jsontext.Value) *Snapshot {
	var s stored
	if json.Unmarshal(data, &s) != nil || s.Version != session.StateVersion {
		return &Snapshot{}
	}
	return &s.Snapshot
}

// Fetch asks a recorder for a session's snapshot. It returns the zero Snapshot if there is none, or no recorder.
func Fetch(ctx context.Context, b *bus.Bus, id string) *Snapshot {
	var reply api.Snapshot
	if b.Request(ctx, api.GetSnapshot, id, &reply, time.Second) != nil {
		return &Snapshot{}
	}
	return Decode(reply.Data)
}

// CatchUp applies the events up to a commit. A snapshot that the log does not continue is thrown away.
func (s *Snapshot) CatchUp(ctx context.Context, log *sessionlog.Log, last sessionlog.Commit) error {
	fromStart := s.At.Seq == 0
	records, err := log.ReadTo(ctx, last, &s.At)
	for i := 0; i < len(records) && err == nil; i++ {
		err = s.State.Apply(&records[i].Event)
	}
	if err != nil {
		*s = Snapshot{}
		if !fromStart {
			return s.CatchUp(ctx, log, last)
		}
	}
	return err
}
