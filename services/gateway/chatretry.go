package gateway

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"strings"
	"time"

	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// OpenAI's clients repeat a call that timed out or lost its connection. They send no idempotency
// key, but they do count their attempts. So a session's id starts with the digest of its request, and a repeat looks for that.
const (
	retryHeader = "X-Stainless-Retry-Count"
	// retrySpan is how long they may go on: three attempts of ten minutes.
	retrySpan = 30 * time.Minute
	// retryPause is the longest that they wait between attempts.
	retryPause = time.Minute
)

// pickSession returns the id of the session that answers the call: a new one, unless the call is a repeat.
func (c *chatCall) pickSession() (string, error) {
	if key := c.Header.Get(keyParam.Name); key != "" {
		return fmt.Sprintf("chat-%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{c.actor, c.message.Agent, c.message.User, key}))), nil
	}
	digest := sha256.New()
	_, _ = fmt.Fprint(digest, c.actor, " ")
	if err := json.MarshalWrite(digest, c.body, json.Deterministic(true)); err != nil {
		return "", err
	}
	prefix := fmt.Sprintf("chat-%.6x-", digest.Sum(nil))
	var earlier string
	var err error
	if count := c.Header.Get(retryHeader); count != "" && count != "0" {
		earlier, err = c.earlierAttempt(prefix)
	}
	return cmp.Or(earlier, prefix+strings.ToLower(rand.Text()[:12])), err
}

// earlierAttempt returns the session that an earlier attempt at this call started, or "".
func (c *chatCall) earlierAttempt(prefix string) (string, error) {
	for s, err := range c.Client.Sessions(c.Context(), protocol.Filter{Prefix: prefix, Since: time.Now().Add(-retrySpan)}) {
		if err != nil {
			return "", err
		}
		if s.Parent == "" { // a child's id starts with its parent's
			return joinable(&s)
		}
	}
	return "", nil
}

// joinable returns the id of the latest session of the same request if a retry should get its answer, or "" if it may run anew.
func joinable(s *protocol.Summary) (string, error) {
	switch {
	case s.Status == events.Running || s.Status == events.Waiting || time.Since(s.UpdatedAt) < retryPause:
		return s.SessionID, nil
	case len(s.Tools) == 0:
		return "", nil
	}
	// Its answer may be stale, and another run may be a second refund.
	return "", completions.Unanswered(s.SessionID, "possible_repeat",
		"it ran tools for the same request, and this retry may be of that call or of a later one; send the request anew to run it again")
}
