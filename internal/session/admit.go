package session

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// ErrDuplicate means that the log already holds the input. Its sender may take it as accepted.
var ErrDuplicate = errors.New("already in the log")

var errClosed = protocol.Errorf(protocol.CodeClosed, "the attempt is over, or another worker has it")

// admit checks that an input belongs in the log, and completes it. It does not change the state.
func (s *State) admit(e *events.Event) error {
	if s.Erased {
		return WasErased(s.ID)
	}
	if _, start := e.Payload.(*events.SessionStart); start != (s.Seq == 0) {
		if start {
			return ErrDuplicate
		}
		return NotFound(e.SessionID)
	}
	if key := Key(e.Payload); key != "" && s.Keys[key] != 0 {
		return ErrDuplicate
	}
	var err error
	switch p := e.Payload.(type) {
	case *events.SessionStart, *events.UserMessage, *events.Fork, *events.Custom:
	case *events.Agent:
		if s.Defined != nil && reflect.DeepEqual(s.Defined.Agent, p) {
			return ErrDuplicate
		}
	case *events.Cancel, *events.ModelRebound:
		if s.Turn == nil {
			return protocol.Errorf(protocol.CodeConflict, "session %s has no running turn", s.ID)
		}
	case *events.Timer:
		if !s.due(e.Time) {
			return ErrDuplicate
		}
	case *events.Feedback:
		if e.Cause = cmp.Or(e.Cause, s.LastEnd, s.Seq); e.Cause > s.Seq {
			return protocol.Errorf(protocol.CodeInvalid, "session %s has no event %d", s.ID, e.Cause)
		}
	case *events.ApprovalRequested:
		err = s.admitChildHold(e.Cause, p)
	case *events.Approval:
		if s.due(e.Time) {
			return protocol.Errorf(protocol.CodeUnavailable, "a deadline has passed, and its timer comes first")
		}
		e.Cause, err = s.pickHeld(e.Cause)
	case *events.ToolSettled:
		err = s.admitSettlement(e, p)
	case *events.CapabilityCall:
		err = s.admitCapabilityCall(e.Cause, p)
	default:
		err = s.admitAnswer(e)
	}
	if err == nil && e.TraceID == "" && s.Turn != nil {
		e.TraceID = s.Turn.TraceID
	}
	return err
}

// NotFound is the error for a session that has no log.
func NotFound(id string) error {
	return protocol.Errorf(protocol.CodeNotFound, "there is no session %q", id)
}

// WasErased is the error for a session that is only a tombstone.
func WasErased(id string) error {
	return protocol.Errorf(protocol.CodeConflict, "session %s was erased, and its id cannot be used again", id)
}

// Key returns the key that makes a person's input safe to repeat, or "".
func Key(payload events.Payload) string {
	switch p := payload.(type) {
	case *events.UserMessage:
		return p.Key
	case *events.Cancel:
		return p.Key
	case *events.Feedback:
		return p.Key
	case *events.Approval:
		return p.Key
	case *events.ToolSettled:
		return p.Key
	}
	return ""
}

// admitAnswer admits a worker's input, which must answer an open effect.
func (s *State) admitAnswer(e *events.Event) error {
	attempts, call := s.attempts(e.Cause), s.call(e.Cause)
	if result, ok := e.Payload.(*events.ToolResult); ok && attempts == nil {
		settled := &events.ToolSettled{Failed: result.IsError, Content: result.Content}
		e.Payload = settled
		return s.admitSettlement(e, settled)
	}
	fits := attempts != nil
	switch p := e.Payload.(type) {
	case *events.ModelResponse, *events.ModelPartial:
		fits = fits && call == nil
	case *events.AttemptFailed:
		fits = fits && p.Attempt == attempts.Attempt
	case *events.ToolResult:
		if fits = fits && call != nil; fits && call.Via != nil {
			e.Payload = (*events.CapabilityResult)(p)
		}
	case *events.ToolStarted:
		if fits = fits && call != nil && p.Nonce != ""; fits && call.Nonce == p.Nonce {
			return ErrDuplicate
		}
		fits = fits && call.Nonce == ""
	default:
		return protocol.Errorf(protocol.CodeInvalid, "%s is not an input", e.Type())
	}
	if !fits {
		return errClosed
	}
	return nil
}

func (s *State) admitSettlement(e *events.Event, p *events.ToolSettled) (err error) {
	if p.Key != "" {
		if e.Cause, err = s.pick(s.unsettled(), e.Cause, "has an unknown outcome"); err != nil {
			return err
		}
	}
	d := s.doubtAt(e.Cause)
	// The tool's own late answer outranks a person's, so only that is final.
	if d == nil || d.Settled != nil && d.Settled.Key == "" {
		return errClosed
	}
	if e.TraceID == "" {
		e.TraceID = d.TraceID
	}
	return nil
}

// pick returns the call that a person means: the one with that seq, or the only one if seq is 0.
func (s *State) pick(calls []protocol.PendingCall, seq uint64, state string) (uint64, error) {
	switch {
	case seq == 0 && len(calls) == 1:
		return calls[0].Seq, nil
	case slices.ContainsFunc(calls, func(c protocol.PendingCall) bool { return c.Seq == seq }):
		return seq, nil
	case seq != 0 && seq <= s.Seq:
		return 0, protocol.Errorf(protocol.CodeConflict, "call %d in session %s no longer %s, or never did", seq, s.ID, state)
	case len(calls) == 0:
		return 0, protocol.Errorf(protocol.CodeConflict, "no call in session %s %s", s.ID, state)
	}
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = fmt.Sprintf("%d (%s)", call.Seq, call.Tool)
	}
	return 0, protocol.Errorf(protocol.CodeInvalid, "name a call that %s by its seq: %s", state, strings.Join(names, ", "))
}
