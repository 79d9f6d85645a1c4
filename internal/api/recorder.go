package api

import (
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/protocol"
)

// The recorder's subjects. Every recorder holds everything, so one of the queue group answers.
const (
	RecorderQueue = "recorders"
	// ListSessions takes a ListRequest and answers with a List.
	ListSessions = "reel.recorder.sessions"
	// SumUsage takes a UsageRequest and answers with Usage.
	SumUsage = "reel.recorder.usage"
	// ListFailures takes a FailuresRequest and answers with Failures.
	ListFailures = "reel.recorder.failures"
	// Seek takes a protocol.Filter and answers with a Place.
	Seek = "reel.recorder.seek"
	// GetSnapshot takes a session id and answers with a Snapshot.
	GetSnapshot = "reel.recorder.snapshot"
	// ListRunning takes a list of partitions and answers with Running.
	ListRunning = "reel.recorder.running"
)

// ListRequest asks for one page of sessions, newest first.
type ListRequest struct {
	protocol.Filter
	// Only, if set, names the sessions to consider. They are answered in one page.
	Only []string `json:"only,omitempty"`
	// Unread picks the sessions that are so damaged that their user is not known.
	Unread bool `json:"unread,omitzero"`
	// After is the Next of the page before.
	After string `json:"after,omitzero"`
	Limit int    `json:"limit,omitzero"`
	// Through is the stream sequence that the recorder must have reached before it answers.
	Through uint64 `json:"through"`
}

// Page is the part of a reply that says how far it goes.
type Page struct {
	protocol.Verdict
	// Next is set if there may be more.
	Next string `json:"next,omitzero"`
}

// Following returns the After of the next page, or "" if this is the last.
func (p Page) Following() string { return p.Next }

// List is one page of sessions.
type List struct {
	Sessions []protocol.Summary `json:"sessions"`
	Page
}

// UsageRequest asks what one page of sessions has used.
type UsageRequest struct {
	ListRequest
	By   []protocol.Dimension `json:"by"`
	Zone Zone                 `json:"zone"`
}

// Usage is what one page of sessions has used.
type Usage struct {
	Rows  []protocol.UsageRow `json:"rows"`
	Total protocol.Tally      `json:"total"`
	Page
}

// FailuresRequest asks what has failed in one page of sessions.
type FailuresRequest struct {
	ListRequest
	// Zone, if set, has them counted by its days too.
	Zone Zone `json:"zone,omitempty"`
}

// Failures is what has failed in one page of sessions.
type Failures struct {
	Clusters []protocol.Cluster `json:"clusters"`
	Days     FailureDays        `json:"days"`
	Page
}

// Place is the stream sequence of the last commit before a filter's Since, or with none of the last commit.
type Place struct {
	protocol.Verdict
	After uint64 `json:"after"`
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
