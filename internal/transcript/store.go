package transcript

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"time"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// Store records the transcript and imports it, unless that was done before, under whatever config.
// Its note says how the session's agent differs from base, if it does.
func (t *Transcript) Store(ctx context.Context, c *client.Client, machine *session.Machine, base *events.Agent) (_ client.Imported, note string, _ error) {
	stored, err := c.Stored(ctx, t.ID)
	if err != nil {
		return client.Imported{}, "", err
	}
	now := time.Now().UTC().Truncate(time.Microsecond)
	ours := false
	if len(stored) > 0 {
		if start, ok := stored[0].Payload.(*events.SessionStart); ok && start.Seed == t.Seed {
			ours, now = true, stored[0].Time // so that an import of a large one that was cut short can go on
		}
	}
	recording, err := t.Record(machine, base, now)
	if err != nil {
		return client.Imported{}, "", err
	}
	if last := len(stored) - 1; ours && (last >= len(recording.Records) || stored[last].Hash != recording.Records[last].Hash) {
		if !sameDefinition(stored, recording.Records) {
			note = "keeps the definition that it was first imported under"
		}
		return client.Imported{Had: len(stored)}, note, nil
	}
	imported, err := c.Import(ctx, recording.Records, stored)
	if recording.Loosened != "" && imported.Added > 0 {
		note = "is logged under a looser agent than the config's: " + recording.Loosened
	}
	return imported, note, err
}

// sameDefinition compares the agents of two imported logs, which follow their session_start.
func sameDefinition(a, b []events.Record) bool {
	if len(a) < 2 || len(b) < 2 {
		return false
	}
	first, errA := json.Marshal(a[1].Payload, json.Deterministic(true))
	second, errB := json.Marshal(b[1].Payload, json.Deterministic(true))
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
