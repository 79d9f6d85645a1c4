// Package api defines the messages between reel's own services. Workers speak pkg/protocol instead.
package api

import (
	"strconv"
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Commands carries a Command to the kernel that owns a partition.
func Commands(partition int) string { return "reel.command." + strconv.Itoa(partition) }

// Command is a request about one session, answered with an Outcome. It may be repeated until it is.
// It has at most one of the members after Seq; with none, it asks where a turn stands.
type Command struct {
	SessionID string `json:"session_id"`
	Actor     string `json:"actor,omitzero"`
	// Models holds the sender's own, in a data directory, for a turn whose settings nobody has any more.
	Models []events.Binding `json:"models,omitempty"`
	// Seq is the call or user message that it is about. 0 means the only such call, or the latest turn.
	Seq uint64 `json:"seq,omitzero"`

	Send     *Send               `json:"send,omitzero"`
	Cancel   *events.Cancel      `json:"cancel,omitzero"`
	Approval *events.Approval    `json:"approval,omitzero"`
	Settle   *events.ToolSettled `json:"settle,omitzero"`
	Feedback *events.Feedback    `json:"feedback,omitzero"`
	// Import is sealed lines that continue the session's log, to be stored as they are.
	Import string             `json:"import,omitzero"`
	Fork   *session.ForkOrder `json:"fork,omitzero"`
	// Child comes from a parent session's kernel, and Nudge from a child's that has news.
	Child *ChildOrders `json:"child,omitzero"`
	Nudge bool         `json:"nudge,omitzero"`

	Archive *ArchiveOrder `json:"archive,omitzero"`
	Erase   *EraseOrder   `json:"erase,omitzero"`
}

// ArchiveOrder moves a session to an archive.
type ArchiveOrder struct {
	// To is a place as archive.Folder returns it. The default is the kernel's own.
	To string `json:"to,omitzero"`
	// IdleSince, if set, keeps a session that has a later event.
	IdleSince time.Time `json:"idle_since,omitzero"`
	// Overwrite leaves none of the session's bytes in the stream's files, even if the kernel's policy would.
	Overwrite bool `json:"overwrite,omitzero"`
}

// EraseOrder erases a session, and sees to it that those in With will be.
type EraseOrder struct {
	With []string `json:"with,omitempty"`
}

// ChildOrders is what a child session must be brought to. What it has already done is passed over.
type ChildOrders struct {
	Send Send `json:"send"`
	// Verdict answers the child's approval_requested event Held.
	Verdict  *events.Approval `json:"verdict,omitzero"`
	Held     uint64           `json:"held,omitzero"`
	Approver string           `json:"approver,omitzero"`
	Cancel   bool             `json:"cancel,omitzero"`
}

// Send is a user message with all that its turn needs, so that kernels need no config.
type Send struct {
	// Start is logged if the session is new.
	Start   events.SessionStart `json:"start"`
	Agent   *events.Agent       `json:"agent"`
	Message events.UserMessage  `json:"message"`
	TraceID string              `json:"trace_id"`
	// Default says that the sender named no agent. If the session has another, the
	// kernel refuses and names it in Outcome.Agent.
	Default bool `json:"default,omitzero"`
	// Reject refuses the message if a turn is in progress.
	Reject bool `json:"reject,omitzero"`
}

// Outcome answers a Command. With no error, its input is on disk.
type Outcome struct {
	protocol.Verdict
	// Seq is the input's.
	Seq uint64 `json:"seq,omitzero"`
	// Turn is the turn that the command concerns.
	Turn  protocol.Turn `json:"turn,omitzero"`
	Agent string        `json:"agent,omitzero"`
	// Ending answers a cancel: the turn is not over yet, since its child sessions must end first.
	Ending bool `json:"ending,omitzero"`
	// Result and Hold answer ChildOrders, once the child has ended or waits.
	Result *events.ToolResult        `json:"result,omitzero"`
	Hold   *events.ApprovalRequested `json:"hold,omitzero"`
	// Pending says that an archiving or an erasure goes on, and that a repeat of the command will wait for it.
	Pending  bool               `json:"pending,omitzero"`
	Archived *protocol.Archived `json:"archived,omitzero"`
}

// Turns carries a protocol.Turn whenever one of the session's turns ends or waits. Delivery is not assured.
func Turns(sessionID string) string { return "reel.turn." + sessionID }

// Commits carries an empty message once each of the session's commits is on disk. Delivery is not assured.
func Commits(sessionID string) string { return "reel.commit." + sessionID }
