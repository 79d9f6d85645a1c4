package worker

import (
	"github.com/reel/reel/pkg/protocol"
)

// Rehearse is every worker's handler in dry-run. It is given no plugin, so it cannot run one:
// it answers from the recording, and without a recording it fails.
func Rehearse(rehearsal protocol.Rehearsal) (*protocol.Report, error) {
	if rehearsal.Recorded == nil {
		return nil, protocol.Errorf(protocol.CodeNotFound, "the log has no recording of its answer")
	}
	return rehearsal.Recorded, nil
}
