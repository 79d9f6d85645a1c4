package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reel/reel/pkg/protocol"
)

// The recorder's subjects. Every recorder holds everything, so one of the queue group answers.
const (
	RecorderQueue = "recorders"
	// ListSessions takes a ListRequest and answers with a List.
	ListSessions = "reel.recorder.sessions"
	// GetSnapshot takes a session id and answers with a Snapshot.
	GetSnapshot = "reel.recorder.snapshot"
	// ListRunning takes a list of partitions and answers with Running.
	ListRunning = "reel.recorder.running"
)

// ListRequest asks for one page of sessions, the latest to start first.
type ListRequest struct {
	protocol.Filter
	// After is the Next of the page before.
	After string `json:"after,omitzero"`
	Limit int    `json:"limit,omitzero"`
	// Through is the stream sequence that the recorder must have reached before it answers.
	Through uint64 `json:"through"`
}

// List is one page of sessions.
type List struct {
	protocol.Verdict
	Sessions []protocol.Summary `json:"sessions"`
	// Next is set if there may be more.
	Next string `json:"next,omitzero"`
}

// Snapshot holds a snapshot.Snapshot, if the recorder has one.
type Snapshot struct {
	Data jsontext.Value `json:"data,omitzero"`
}

// Running lists the sessions that had work in flight as of a stream sequence.
type Running struct {
	protocol.Verdict
	Checkpoint uint64 `json:"checkpoint"`
	// Sessions maps each to the stream sequence of its last commit.
	Sessions map[string]uint64 `json:"sessions"`
}
