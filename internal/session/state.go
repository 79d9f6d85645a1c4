// Package session is the agent loop as a pure state machine. It does no I/O and reads no clock.
//
// State.Apply folds one event into the state; recovery needs nothing else. Machine.Decide turns the
// state and one input into the next events; the kernel commits them, and replay compares them.
package session

import (
	"slices"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// StateVersion changes whenever State or Apply does, so that older snapshots are set aside.
const StateVersion = 1

// State is all that a session's events amount to. Its zero value is a session that has not started.
type State struct {
	ID    string
	Seq   uint64
	Now   time.Time // of the latest event
	Start events.SessionStart
	// Defined is the definition that the next message will get.
	Defined *Definition
	History History
	// Queue holds the messages whose turns have not started.
	Queue []Queued
	// Turn is the turn in progress, if any.
	Turn *Turn
	// Ended holds every finished turn, oldest first.
	Ended []Outcome
	// LastEnd is the latest turn_end.
	LastEnd uint64
	// Keys maps the key of every message and verdict to its seq.
	Keys map[string]uint64
	// Joined maps each message that steered a turn to the message that began it.
	Joined map[uint64]uint64
	// Spent is what the finished turns have used.
	Spent events.Spend
	// Instructions is the caller's part of the system prompt.
	Instructions string
	// Sections holds each hook's part of the system prompt.
	Sections map[string]string
	// Forked is set in a fork, and ForkedAt is its fork event.
	Forked   *Forked
	ForkedAt uint64
	// Doubts holds every call that ended with an unknown outcome.
	Doubts []*Doubt
	// Erased says that the session ends with a tombstone. Nothing else is left of it.
	Erased bool
}

// Definition is an agent with the digest of what its model sees of it.
type Definition struct {
	Agent  *events.Agent
	Digest Digest
	Specs  []events.ToolSpec
}

// tool returns the agent's tool of that name, or nil.
func (d *Definition) tool(name string) *events.Tool {
	for i := range d.Agent.Tools {
		if d.Agent.Tools[i].Name == name {
			return &d.Agent.Tools[i]
		}
	}
	return nil
}

// Queued is a user message with the definition that was in force when it arrived.
type Queued struct {
	Seq     uint64
	Message events.UserMessage
	TraceID string
	// Steers is the message whose turn it was sent to steer.
	Steers uint64
	*Definition
}

// Turn is a turn in progress.
type Turn struct {
	Queued
	Outcome   Outcome
	StartedAt time.Time
	// Traceparent names the turn's span.
	Traceparent string
	Budget      events.Budget
	// Question is the place of its message in the history.
	Question int
	// Model and Shown say who is asked next, and with which tools if not all.
	Model string
	Shown *Shown
	// Briefed says that the agent has made its first request.
	Briefed   bool
	HandOvers int
	// Memos holds each hook's memo, and under "" the strategy's.
	Memos map[string]string
	// Asker made the latest request, if that was a question, and Answer is its answer.
	Asker  events.Consult
	Answer *plugin.Answer
	// Ending is set once the turn must end.
	Ending   *Ending
	Steps    int
	Request  *Request
	Response *events.ModelResponse // not yet acted on
	Failure  *events.Failure       // not yet acted on
	Calls    []*Call               // until the last has its result
	// Asides holds the step's capability calls.
	Asides []*Call
	// Cause is the seq of the event that the next step answers.
	Cause uint64
}

// Shown names the tools that a hook has chosen.
type Shown struct{ Names []string }

// Ending says how a turn that was cancelled or ran out of time will end.
type Ending struct {
	Status events.Status
	Error  string
	Cause  uint64
}

// Outcome is what a turn came to, or has so far.
type Outcome struct {
	Message uint64
	Status  events.Status
	Reply   string
	Error   string
	Usage   events.Usage
	Spent   events.Spend
}

// Attempts tracks an effect from its request event to its result.
type Attempts struct {
	Seq       uint64
	Attempt   int
	NotBefore time.Time
}

// Request is an open model request.
type Request struct {
	Attempts
	// From is the number of messages that the previous request of this epoch had.
	From     int
	Model    string
	Question *events.Question
	Partial  string
}

// Call is a tool call or a capability call of the step in progress.
type Call struct {
	Attempts
	events.ToolCall
	// Judging says that a policy in a worker has it, and Asked which policy wants a person to see it.
	Judging bool
	Asked   *events.HookDecision
	Held    *events.ApprovalRequested
	HeldAt  uint64
	Passed  *Passed
	// Nonce is set once a worker has claimed the call.
	Nonce     string
	ClaimedAt time.Time
	Result    *events.ToolResult
	// Via is set for a capability call, and Parent is what it was made for.
	Via    *events.CapabilityCall
	Parent uint64
	// Under is the tool whose call led to it.
	Under string
}

func (c *Call) pending() bool { return c.Result == nil }

// open reports whether the call is an effect, which someone has to drive.
func (c *Call) open() bool { return c.pending() && !c.Judging && c.Held == nil || c.isOpenChild() }

// call returns the step's call with that seq, or nil.
func (s *State) call(seq uint64) *Call {
	if s.Turn == nil {
		return nil
	}
	for _, calls := range [][]*Call{s.Turn.Calls, s.Turn.Asides} {
		if i, found := slices.BinarySearchFunc(calls, seq, func(c *Call, seq uint64) int { return int(c.Seq) - int(seq) }); found {
			return calls[i]
		}
	}
	return nil
}

// request returns the open model request if it has that seq, or nil.
func (s *State) request(seq uint64) *Request {
	if s.Turn == nil || s.Turn.Request == nil || s.Turn.Request.Seq != seq {
		return nil
	}
	return s.Turn.Request
}

// attempts returns the open effect with that seq, or nil.
func (s *State) attempts(seq uint64) *Attempts {
	if request := s.request(seq); request != nil {
		return &request.Attempts
	}
	if call := s.call(seq); call != nil && call.open() {
		return &call.Attempts
	}
	return nil
}

// Size is roughly the bytes that the state holds.
func (s *State) Size() int {
	size := 1024 + len(s.Instructions) + s.History.Bytes + 128*len(s.Keys) + 512*len(s.Ended)
	if s.Defined != nil {
		size += len(s.Defined.Agent.System) + 1024*len(s.Defined.Agent.Tools)
	}
	return size
}
