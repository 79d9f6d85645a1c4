package transcript

import (
	"context"
	"time"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// Store records the transcript and imports it, unless that was done before, under whatever config.
// It also returns Recording.Loosened.
func (t *Transcript) Store(ctx context.Context, c *client.Client, machine *session.Machine, base *events.Agent) (client.Imported, string, error) {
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
		return client.Imported{Had: len(stored)}, "", nil
	}
	imported, err := c.Import(ctx, recording.Records, stored)
	return imported, recording.Loosened, err
}
