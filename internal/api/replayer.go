package api

import "github.com/reel/reel/pkg/protocol"

const (
	// Replay takes a ReplayRequest, and one member of ReplayerQueue answers with a Replayed.
	Replay        = "reel.replay.session"
	ReplayerQueue = "replayers"
)

// ReplayRequest asks for a stored session to be replayed.
type ReplayRequest struct {
	SessionID string `json:"session_id"`
	// FromSnapshot starts at the recorder's snapshot, if it has one.
	FromSnapshot bool `json:"from_snapshot,omitzero"`
}

// Replayed holds a session's first divergence, if it has one.
type Replayed struct {
	protocol.Verdict
	Divergence *protocol.Divergence `json:"divergence,omitzero"`
}
