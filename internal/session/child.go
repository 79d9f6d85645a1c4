package session

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// KindChild is the kind of an effect that is a child session. The kernel drives it, in place of a worker.
const KindChild plugin.Kind = "agent"

// Child is what a child session must be brought to. Every part of it is safe to repeat.
type Child struct {
	ID      string
	Start   events.SessionStart
	Agent   *events.Agent
	Message events.UserMessage
	TraceID string
	// Verdict is a person's word on the child's hold with the seq Held, and Actor says whose.
	Verdict *events.Approval
	Held    uint64
	Actor   string
	Cancel  bool
}

// childID follows from the call, so starting a child again finds it. The seed keeps users from taking the id first.
func (s *State) childID(seq uint64) string {
	return fmt.Sprintf("%.100s-%d-%.8s", cmp.Or(s.Start.Origin, s.ID), seq, Digest{}.with(s.callKey(seq)))
}

// room is how many levels of children the session may still have.
func (s *State) room() int {
	if s.Start.Parent != nil {
		return min(s.Start.Parent.Room, s.Turn.Agent.MaxDepth)
	}
	return s.Turn.Agent.MaxDepth
}

// Child returns the child session of the open effect with that seq.
func (s *State) Child(seq uint64) Child {
	turn, call := s.Turn, s.call(seq)
	var arguments struct {
		Task string `json:"task"`
	}
	_ = json.Unmarshal(call.arguments(), &arguments) // the schema has been checked
	siblings := 0
	for _, other := range turn.Calls {
		if other.Child != "" {
			siblings++
		}
	}
	start := s.Start
	start.Origin, start.Seed = "", Digest{}.with(s.callKey(seq), "child").String()
	start.Parent = &events.Parent{SessionID: s.ID, Seq: seq, Depth: 1, Room: s.room() - 1, Budget: s.share(siblings), Guarded: s.guarded()}
	if s.Start.Parent != nil {
		start.Parent.Depth += s.Start.Parent.Depth
	}
	child := Child{
		ID: call.Child, Start: start, Agent: turn.Agent.Member(turn.tool(call.Name).Plugin), TraceID: turn.TraceID, Cancel: turn.Ending != nil,
		Message: events.UserMessage{Content: arguments.Task, Key: "parent", Traceparent: turn.Traceparent},
	}
	if call.Passed != nil {
		child.Verdict, child.Held, child.Actor = &call.Passed.Approval, call.Passed.Seq, call.Passed.Actor
	}
	return child
}

// Passed is a verdict on its way down to a child session's call.
type Passed struct {
	events.Approval
	Seq   uint64
	Actor string
}

// guarded names the tools that may not run unasked in this session's tree.
func (s *State) guarded() (tools []string) {
	if s.Start.Parent != nil {
		tools = slices.Clone(s.Start.Parent.Guarded)
	}
	for _, d := range s.Doubts {
		if !d.Seen {
			tools = append(tools, d.Guards...)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

// HeldSince returns the call that still waits on the approval_requested event with that seq.
func (s *State) HeldSince(seq uint64) (call uint64, waits bool) {
	if s.Turn == nil || s.Turn.Ending != nil {
		return 0, false
	}
	for _, call := range s.Turn.Calls {
		if call.Held != nil && call.HeldAt == seq {
			return call.Seq, true
		}
	}
	return 0, false
}

// ForParent returns the input that tells a child session's parent of the child's first turn:
// its result, or the call that has waited longest. While the turn runs, both are nil.
func (s *State) ForParent() (*events.ToolResult, *events.ApprovalRequested) {
	if len(s.Ended) == 0 && s.Status() != events.Waiting {
		return nil, nil
	}
	if len(s.Ended) == 0 {
		held := slices.DeleteFunc(slices.Clone(s.Turn.Calls), func(c *Call) bool { return c.Held == nil })
		first := slices.MinFunc(held, func(a, b *Call) int { return cmp.Compare(a.HeldAt, b.HeldAt) })
		hold := events.ChildHold{Tool: first.Name, Arguments: first.Arguments, Detail: first.Held.Detail}
		if first.Held.Child != nil {
			hold = *first.Held.Child
		}
		hold.Seq = first.HeldAt
		return nil, &events.ApprovalRequested{Reason: events.HoldChild, Child: &hold}
	}
	outcome := s.Ended[0]
	result := &events.ToolResult{Content: outcome.Reply, Child: &events.ChildOutcome{Spent: outcome.Spent}}
	if outcome.Status != events.Completed {
		result.Content, result.IsError = fmt.Sprintf("The agent's turn ended as %s. %s", outcome.Status, outcome.Error), true
	}
	for _, tool := range s.guarded() {
		if s.Start.Parent == nil || !slices.Contains(s.Start.Parent.Guarded, tool) {
			result.Child.Guarded = append(result.Child.Guarded, tool)
		}
	}
	return result, nil
}

// admitChildHold admits the news that a child session waits on a call which its parent has not heard of.
func (s *State) admitChildHold(seq uint64, hold *events.ApprovalRequested) error {
	call := s.call(seq)
	switch {
	case call == nil || !call.isOpenChild() || hold.Child == nil || s.Turn.Ending != nil:
		return errClosed
	case call.Held != nil && call.Held.Child.Seq >= hold.Child.Seq, call.Passed != nil && call.Passed.Seq >= hold.Child.Seq:
		return ErrDuplicate
	}
	return nil
}

// isOpenChild reports whether the call's child session may have started, and has not ended.
func (c *Call) isOpenChild() bool {
	return c.Child != "" && c.Result == nil && !c.Judging && (c.Held == nil || c.Held.Child != nil)
}

func (s *State) applyChildOutcome(call *Call, outcome *events.ChildOutcome) {
	spent := outcome.Spent
	spent.Time = 0 // it ran within this turn's own time
	s.Turn.Outcome.Spent = s.Turn.Outcome.Spent.Plus(spent)
	if len(outcome.Guarded) > 0 {
		s.Doubts = append(s.Doubts, &Doubt{
			Seq: call.Seq, ToolCall: call.ToolCall, Address: protocol.Address{Kind: KindChild}, Guards: outcome.Guarded, TraceID: s.Turn.TraceID,
		})
	}
}
