package client

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// NewKey returns a key for one request of a person's.
func NewKey() string { return rand.Text()[:16] }

// CommandKey returns the key for a command, given the caller's own or "". A session's keys
// share one space, so a cancel that reuses its message's key must not pass for a repeat of it.
func CommandKey(action, given string) (string, error) {
	if given == "" {
		return NewKey(), nil
	}
	return fmt.Sprintf("%.4x:%s", sha256.Sum256([]byte(action)), given), checkName("the idempotency key", given)
}

// Settlement returns a person's word on a call whose outcome is unknown, without its key.
func Settlement(outcome, result string) (*events.ToolSettled, error) {
	if outcome != "succeeded" && outcome != "failed" {
		return nil, protocol.Errorf(protocol.CodeInvalid, "say what became of the call: the outcome must be succeeded or failed")
	}
	return &events.ToolSettled{Failed: outcome == "failed", Content: result}, nil
}
