package api

import (
	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// Replay takes a ReplayRequest, and one member of ReplayerQueue answers with a Replayed.
	Replay        = "reel.replay.session"
	ReplayerQueue = "replayers"
)

// ReplayRequest asks for some stored sessions to be replayed. A large job is many of them.
type ReplayRequest struct {
	Sessions []string `json:"sessions"`
	// Candidates makes it a backtest.
	Candidates []*backtest.Candidate `json:"candidates,omitempty"`
	// FromSnapshot starts at the recorder's snapshot, if it has one.
	FromSnapshot bool `json:"from_snapshot,omitzero"`
}

// Replayed holds, for each session and then each candidate, the first divergence or nil.
type Replayed struct {
	protocol.Verdict
	Divergences [][]*protocol.Divergence `json:"divergences"`
}
