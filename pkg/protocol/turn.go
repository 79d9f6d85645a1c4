package protocol

import (
	"time"

	"github.com/reel/reel/pkg/events"
)

// Turn is where the answer to a message stands.
type Turn struct {
	SessionID string        `json:"session_id"`
	Status    events.Status `json:"status"`
	// Reply is the text of the turn's last model response.
	Reply string       `json:"reply"`
	Error string       `json:"error"`
	Usage events.Usage `json:"usage"`
	// Cost is by the configured prices, and includes child sessions.
	Cost float64 `json:"cost,omitzero"`
	// Message is the seq of the user message that the turn answers.
	Message uint64 `json:"message"`
	// Pending lists the session's calls that wait for approval.
	Pending []PendingCall `json:"pending,omitempty"`
	// Unknown lists the session's calls whose outcome nobody has settled.
	Unknown []PendingCall `json:"unknown,omitempty"`
}

// PendingCall is a tool call that needs a person.
type PendingCall struct {
	Seq       uint64            `json:"seq"`
	Tool      string            `json:"tool"`
	Arguments string            `json:"arguments"`
	Reason    events.HoldReason `json:"reason"`
	// Detail is a policy's reason, or names the child session that the call is in.
	Detail    string    `json:"detail,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Key is the idempotency key that the tool gets, to look the call up on its side. A child's call has it only in the child's own turn.
	Key string `json:"key,omitzero"`
}

// Summary is a session's row in a list.
type Summary struct {
	SessionID string        `json:"session_id"`
	Status    events.Status `json:"status"`
	// Title is the start of the first message.
	Title string `json:"title"`
	// Agent began the latest turn. Agents lists all that have had a part in one.
	Agent     string            `json:"agent"`
	Agents    []string          `json:"agents"`
	User      string            `json:"user"`
	Labels    map[string]string `json:"labels,omitempty"`
	Models    []string          `json:"models"`
	Tools     []string          `json:"tools"`
	StartedAt time.Time         `json:"started_at"`
	UpdatedAt time.Time         `json:"updated_at"`
	Turns     int               `json:"turns"`
	Events    uint64            `json:"events"`
	// Usage and Cost are its own: they leave out child sessions, and what a fork copied.
	Usage events.Usage `json:"usage"`
	Cost  float64      `json:"cost,omitzero"`
	// Parent is the session that started it, if it is a child.
	Parent string `json:"parent,omitzero"`
	// ForkOf is the session that it was forked from, if any.
	ForkOf string `json:"fork_of,omitzero"`
	// Unknown lists the seqs of calls whose outcome nobody has settled.
	Unknown []uint64 `json:"unknown,omitempty"`
	// Archive is its file, if all of its events have left the stream.
	Archive string `json:"archive,omitzero"`
	// Purged says that it was once archived by a purge, which may have left its bytes in NATS's files.
	Purged bool `json:"purged,omitzero"`
	// Damage says why the summary may be incomplete.
	Damage string `json:"damage,omitzero"`
}

// Filter picks sessions. Its zero value picks all.
type Filter struct {
	Agent  string        `json:"agent,omitzero"`
	User   string        `json:"user,omitzero"`
	Tool   string        `json:"tool,omitzero"`
	Model  string        `json:"model,omitzero"`
	Status events.Status `json:"status,omitzero"`
	// Since picks sessions that have had an event since then.
	Since time.Time `json:"since,omitzero"`
	// Text picks sessions that have all of its words.
	Text string `json:"text,omitzero"`
	// Prefix picks sessions whose id starts with it.
	Prefix string `json:"prefix,omitzero"`
	// Parent picks a session's children, and ForkOf its forks.
	Parent string `json:"parent,omitzero"`
	ForkOf string `json:"fork_of,omitzero"`
	// Unknown picks sessions with an unsettled call.
	Unknown bool `json:"unknown,omitzero"`
}
