package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reel/reel/pkg/events"
)

var errOutOfPlace = errors.New("nothing before it leads to it")

// Apply folds the next event into the state. It returns an *events.CorruptError
// if the event cannot follow those before it.
func (s *State) Apply(e *events.Event) error {
	if err := events.CheckSeq(s.Seq, e); err != nil {
		return err
	}
	err := errOutOfPlace
	if _, start := e.Payload.(*events.SessionStart); start == (e.Seq == 1) {
		err = s.apply(e)
	}
	if err != nil {
		return &events.CorruptError{SessionID: e.SessionID, Seq: e.Seq, Reason: fmt.Sprintf("%s: %v", e.Type(), err)}
	}
	s.Seq, s.Now = e.Seq, e.Time
	return nil
}

func (s *State) apply(e *events.Event) error {
	switch p := e.Payload.(type) {
	case *events.Custom:
	case *events.SessionStart:
		s.ID, s.Start, s.Keys = e.SessionID, *p, map[string]uint64{}
	case *events.Agent:
		s.Defined = define(p)
	case *events.UserMessage:
		if s.Defined == nil {
			return errOutOfPlace
		}
		s.Keys[p.Key] = e.Seq
		s.Queue = append(s.Queue, Queued{e.Seq, *p, e.TraceID, s.Defined})
	case *events.TurnStart:
		return s.startTurn(e)
	case *events.ToolSettled:
		return s.settle(e, p)
	default:
		if s.Turn == nil {
			return errOutOfPlace
		}
		return s.applyInTurn(e)
	}
	return nil
}

func (s *State) startTurn(e *events.Event) error {
	if s.Turn != nil || len(s.Queue) == 0 {
		return errOutOfPlace
	}
	next := s.Queue[0]
	if s.Queue = s.Queue[1:]; len(s.Queue) == 0 {
		s.Queue = nil
	}
	s.History.add(events.Message{Role: events.RoleUser, Content: next.Message.Content})
	next.Message.Content = "" // the history has it
	s.Turn = &Turn{
		Queued: next, Outcome: Outcome{Message: next.Seq, Status: events.Running}, StartedAt: e.Time, Cause: e.Seq,
		Traceparent: s.Traceparent(&next), Epoch: next.Digest.with(s.Start.Seed).String(),
	}
	return nil
}

func (s *State) applyInTurn(e *events.Event) error {
	turn := s.Turn
	switch p := e.Payload.(type) {
	case *events.ModelRequest:
		return s.openRequest(e)
	case *events.ModelResponse:
		if s.request(e.Cause) == nil {
			return errOutOfPlace
		}
		s.History.add(assistantMessage(e.Seq, p))
		turn.Request, turn.Response, turn.Cause = nil, p, e.Seq
		turn.Outcome.Reply = len(s.History.Messages)
		turn.Outcome.Usage.Add(p.Usage)
	case *events.ModelError:
		if s.request(e.Cause) == nil {
			return errOutOfPlace
		}
		turn.Request, turn.Failure, turn.Cause = nil, &p.Error, e.Seq
	case *events.AttemptFailed: // the retry or the result that comes with it changes the state
	case *events.Retry:
		attempts := s.attempts(e.Cause)
		if attempts == nil || p.Attempt <= attempts.Attempt {
			return errOutOfPlace
		}
		attempts.Attempt, attempts.NotBefore = p.Attempt, p.At
	case *events.ToolCall:
		if len(turn.Calls) >= len(s.History.last().Calls) {
			return errOutOfPlace
		}
		turn.Response = nil
		turn.Calls = append(turn.Calls, &Call{Attempts: Attempts{Seq: e.Seq, Attempt: 1}, ToolCall: *p})
	case *events.CapabilityCall:
		s.openAside(e, p)
	case *events.Note:
		s.History.add(events.Message{Role: events.RoleUser, Content: p.Content})
		s.tell(e.Cause)
	case *events.Cancel:
		s.Keys[p.Key] = e.Seq
	case *events.TurnEnd:
		turn.Outcome.Status, turn.Outcome.Error = p.Status, p.Error
		s.Ended, s.Turn = append(s.Ended, turn.Outcome), nil
	default:
		return s.applyToCall(e)
	}
	return nil
}

func (s *State) openRequest(e *events.Event) error {
	turn, history := s.Turn, &s.History
	if turn.Request != nil || len(turn.Calls) > 0 {
		return errOutOfPlace
	}
	turn.Request = &Request{Attempts: Attempts{Seq: e.Seq, Attempt: 1}}
	if history.SentWith == turn.Digest {
		turn.Request.From = history.Sent
	}
	history.Sent, history.SentWith = len(history.Messages), turn.Digest
	turn.Response, turn.Failure, turn.Asides = nil, nil, nil
	turn.Steps++
	s.liftGuards()
	return nil
}

func (s *State) applyToCall(e *events.Event) error {
	call := s.call(e.Cause)
	if call == nil || call.Result != nil || call.Via != nil && e.Type() == events.TypeToolResult {
		return errOutOfPlace
	}
	switch p := e.Payload.(type) {
	case *events.ApprovalRequested:
		call.Held = p.Reason
	case *events.Approval:
		s.Keys[p.Key] = e.Seq
		call.Held = ""
	case *events.ToolStarted:
		call.Nonce, call.ClaimedAt = p.Nonce, e.Time
	case *events.ToolResult:
		call.Result, call.Held = p, ""
		if p.Unknown {
			s.doubt(call)
		}
		s.tell(p.Settles...)
		s.closeStep(e.Seq)
	case *events.CapabilityResult:
		if call.Result = (*events.ToolResult)(p); p.Unknown {
			s.doubt(call)
		}
	}
	return nil
}

// closeStep moves the step's results into the history, in call order, once all are in.
func (s *State) closeStep(seq uint64) {
	turn := s.Turn
	if len(turn.Calls) < len(s.History.last().Calls) || slices.ContainsFunc(turn.Calls, func(c *Call) bool { return c.Result == nil }) {
		return
	}
	for _, call := range turn.Calls {
		s.History.add(events.Message{
			Role: events.RoleTool, CallID: call.ID, Tool: call.Name, Content: call.Result.Content, IsError: call.Result.IsError,
		})
	}
	turn.Calls, turn.Cause = nil, seq
}
