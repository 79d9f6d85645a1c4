package client

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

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
	if len(result) > events.MaxValue {
		return nil, protocol.Errorf(protocol.CodeTooLarge, "the result is %v", events.ErrTooLarge)
	}
	return &events.ToolSettled{Failed: outcome == "failed", Content: result}, nil
}

// CheckFeedback returns why feedback would be refused in any session, or nil.
func CheckFeedback(f *events.Feedback) error {
	switch {
	case len(f.Comment)+len(f.Correction) > events.MaxValue:
		return protocol.Errorf(protocol.CodeTooLarge, "the feedback is %v", events.ErrTooLarge)
	case f.Rating == nil && strings.TrimSpace(f.Comment+f.Correction) == "":
		return protocol.Errorf(protocol.CodeInvalid, "the feedback is empty: give a rating, a comment or a correction")
	case f.Rating != nil && (math.IsNaN(*f.Rating) || math.Abs(*f.Rating) > 1):
		return protocol.Errorf(protocol.CodeInvalid, "the rating must be from -1 to 1, and is %g", *f.Rating)
	case !utf8.ValidString(f.Comment) || !utf8.ValidString(f.Correction):
		return protocol.Errorf(protocol.CodeInvalid, "the feedback is not UTF-8 text")
	}
	return nil
}
