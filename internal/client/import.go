package client

import (
	"context"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// importPiece is the size past which a log is stored in several commits. Each leaves a valid, shorter log.
const importPiece = 32 << 20

// Imported says what an import did.
type Imported struct {
	// Had counts the events that were stored before, and Added the new ones.
	Had, Added int
	// Frozen says that the new ones end in the middle of a turn, which will not run.
	Frozen bool
}

// Import checks a whole log, and stores it with its own lines and hashes. Of it and the
// session's stored log, one must be the beginning of the other.
func (c *Client) Import(ctx context.Context, log, stored []events.Record) (Imported, error) {
	var state session.State
	err := events.Verify(log)
	for i := 0; i < len(log) && err == nil; i++ {
		err = state.Apply(&log[i].Event)
	}
	if err != nil {
		return Imported{}, err
	}
	if len(stored) > 0 && stored[0].IsTombstone() && log[0].Hash != stored[0].Hash {
		return Imported{}, session.WasErased(state.ID)
	}
	if len(stored) > 0 && log[0].IsTombstone() && !stored[0].IsTombstone() {
		return Imported{}, protocol.Errorf(protocol.CodeConflict, "session %s is erased in the file, and whole here: to erase it here too, run reel erase %[1]s", state.ID)
	}
	shared := min(len(log), len(stored))
	for i := range shared {
		if log[i].Hash != stored[i].Hash {
			return Imported{}, protocol.Errorf(protocol.CodeConflict, "another session has the id %s: the two differ from seq %d on", state.ID, i+1)
		}
	}
	var piece strings.Builder
	for i := shared; i < len(log); i++ {
		piece.Write(log[i].Line)
		piece.WriteByte('\n')
		if i == len(log)-1 || piece.Len() > importPiece && !log[i].More {
			if _, err := c.Do(ctx, api.Command{SessionID: state.ID, Import: piece.String()}); err != nil {
				return Imported{}, err
			}
			piece.Reset()
		}
	}
	return Imported{Had: len(stored), Added: len(log) - shared, Frozen: len(log) > shared && state.Turn != nil}, nil
}
