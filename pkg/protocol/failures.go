package protocol

import (
	"cmp"
	"slices"
	"time"
)

// maxExamples is how many sessions a Cluster names.
const maxExamples = 3

// Failed says what failed.
type Failed string

// The things that fail.
const (
	FailedTurn Failed = "turn"
	FailedTool Failed = "tool"
)

// Cause is what the failures of a Cluster share.
type Cause struct {
	Kind Failed `json:"kind"`
	Tool string `json:"tool,omitzero"`
	// Pattern is the start of the error, with "#" for each id and number.
	Pattern string `json:"cause"`
}

// Cluster is the failures that have one cause.
type Cluster struct {
	Cause
	Count    int       `json:"count"`
	Sessions int       `json:"sessions"`
	FirstAt  time.Time `json:"first_at"`
	LastAt   time.Time `json:"last_at"`
	// Examples are the latest failures, each in another session.
	Examples []Example `json:"examples"`
}

// Example is one failure.
type Example struct {
	SessionID string    `json:"session_id"`
	Seq       uint64    `json:"seq"`
	At        time.Time `json:"at"`
	// Error is the start of the error, as it was logged.
	Error string `json:"error"`
}

// Add merges in the failures that other sessions had for the same cause.
func (c *Cluster) Add(other Cluster) {
	if c.Count == 0 || other.FirstAt.Before(c.FirstAt) {
		c.FirstAt = other.FirstAt
	}
	c.Cause, c.Count, c.Sessions = other.Cause, c.Count+other.Count, c.Sessions+other.Sessions
	c.Examples = append(c.Examples, other.Examples...)
	slices.SortFunc(c.Examples, func(a, b Example) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.SessionID, b.SessionID)) })
	c.Examples = c.Examples[:min(len(c.Examples), maxExamples)]
	if other.LastAt.After(c.LastAt) {
		c.LastAt = other.LastAt
	}
}
