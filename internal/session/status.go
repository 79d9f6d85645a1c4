package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Status is the state of the latest turn. A turn waits only once nothing else is in flight.
func (s *State) Status() events.Status {
	switch {
	case s.Erased:
		return events.Erased
	case s.Turn == nil && len(s.Ended) > 0:
		return s.Ended[len(s.Ended)-1].Status
	case s.Turn != nil && s.waits():
		return events.Waiting
	}
	return events.Running
}

func (s *State) waits() bool {
	turn := s.Turn
	busy := func(c *Call) bool { return c.pending() && c.Held == nil }
	return turn.Ending == nil && slices.ContainsFunc(turn.Calls, (*Call).pending) && !slices.ContainsFunc(turn.Calls, busy) && !slices.ContainsFunc(turn.Asides, busy)
}

// Unattended reports whether the session can do without a kernel until its next input.
func (s *State) Unattended() bool {
	return s.Turn == nil || s.waits() && s.Deadline().IsZero() && !slices.ContainsFunc(s.Turn.Calls, (*Call).open)
}

// TurnOf returns the turn that answers the user message with that seq, or with seq 0 the latest.
// A message that is still queued shares the status of the turn ahead of it.
func (s *State) TurnOf(message uint64) protocol.Turn {
	message = cmp.Or(s.Joined[message], message)
	outcome := Outcome{Message: message, Status: s.Status()}
	i := -1
	if message != 0 && (s.Turn == nil || s.Turn.Seq != message) {
		for i = len(s.Ended) - 1; i >= 0 && s.Ended[i].Message != message; {
			i--
		}
	}
	ended := i >= 0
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
		Reply: outcome.Reply, Cost: outcome.Spent.Cost, Unknown: s.unsettled(),
	}
	if !ended {
		turn.Pending = s.held()
	}
	return turn
}

func (s *State) held() (calls []protocol.PendingCall) {
	if s.Turn == nil {
		return nil
	}
	for _, call := range s.Turn.Calls {
		hold := call.Held
		if hold == nil || s.Turn.Ending != nil {
			continue
		}
		pending := s.pending(call.Seq, call.ToolCall, hold.Reason)
		if pending.Detail, pending.ExpiresAt = hold.Detail, hold.ExpiresAt; hold.Child != nil {
			// One call's child may wait several times, so a verdict names the wait.
			pending.Seq, pending.Tool, pending.Arguments, pending.Key = call.HeldAt, hold.Child.Tool, hold.Child.Arguments, ""
			pending.Detail = strings.TrimSuffix(call.Child+": "+hold.Child.Detail, ": ")
		}
		calls = append(calls, pending)
	}
	return calls
}

// pickHeld returns the held call that a person means, by the seq that held gives it or by its own.
func (s *State) pickHeld(seq uint64) (uint64, error) {
	if call := s.call(seq); call != nil && call.Held != nil && s.Turn.Ending == nil {
		return seq, nil
	}
	seq, err := s.pick(s.held(), seq, "waits for approval")
	if call, waits := s.HeldSince(seq); waits {
		return call, err
	}
	return seq, err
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
