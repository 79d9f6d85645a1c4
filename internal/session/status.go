package session

import (
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Status is the state of the latest turn. A turn waits only once nothing else is in flight.
func (s *State) Status() events.Status {
	switch {
	case s.Turn == nil && len(s.Ended) > 0:
		return s.Ended[len(s.Ended)-1].Status
	case s.Turn != nil && len(s.Turn.Calls) > 0 && !slices.ContainsFunc(s.Turn.Calls, (*Call).open):
		return events.Waiting
	}
	return events.Running
}

// TurnOf returns the turn that answers the user message with that seq, or with seq 0 the latest.
// A message that is still queued shares the status of the turn ahead of it.
func (s *State) TurnOf(message uint64) protocol.Turn {
	outcome := Outcome{Message: message, Status: s.Status()}
	i, ended := slices.BinarySearchFunc(s.Ended, message, func(o Outcome, seq uint64) int { return int(o.Message) - int(seq) })
	switch {
	case ended:
		outcome = s.Ended[i]
	case s.Turn != nil && (message == 0 || message == s.Turn.Seq):
		outcome = s.Turn.Outcome
		outcome.Status = s.Status()
	case message == 0 && len(s.Ended) > 0:
		outcome = s.Ended[len(s.Ended)-1]
	}
	turn := protocol.Turn{
		SessionID: s.ID, Status: outcome.Status, Error: outcome.Error, Usage: outcome.Usage, Message: outcome.Message,
		Unknown: s.unsettled(),
	}
	if !ended {
		turn.Pending = s.held()
	}
	if outcome.Reply > 0 {
		turn.Reply = s.History.Messages[outcome.Reply-1].Content
	}
	return turn
}

func (s *State) held() (calls []protocol.PendingCall) {
	if s.Turn == nil {
		return nil
	}
	for _, call := range s.Turn.Calls {
		if call.Held != "" {
			calls = append(calls, s.pending(call.Seq, call.ToolCall, call.Held))
		}
	}
	return calls
}

func (s *State) unsettled() (calls []protocol.PendingCall) {
	for _, d := range s.Doubts {
		if d.Settled == nil {
			calls = append(calls, s.pending(d.Seq, d.ToolCall, events.HoldUnknown))
		}
	}
	return calls
}

func (s *State) pending(seq uint64, call events.ToolCall, reason events.HoldReason) protocol.PendingCall {
	return protocol.PendingCall{Seq: seq, Tool: call.Name, Arguments: call.Arguments, Reason: reason, Key: s.callKey(seq)}
}
