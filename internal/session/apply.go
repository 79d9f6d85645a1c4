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
	if _, start := e.Payload.(*events.SessionStart); start == (e.Seq == 1) && !s.Erased {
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
	case *events.SessionErased:
		*s = State{ID: e.SessionID, Erased: true}
	case *events.SessionStart:
		s.ID, s.Start, s.Keys = e.SessionID, *p, map[string]uint64{}
		if s.Start.Prior = nil; p.Prior != nil {
			s.Instructions = p.Prior.System
			s.History.addAll(p.Prior.Messages)
		}
	case *events.Agent:
		s.Defined = define(p)
	case *events.UserMessage:
		if s.Defined == nil {
			return errOutOfPlace
		}
		s.enqueue(e, p)
	case *events.Fork:
		return s.applyFork(e, p)
	case *events.Feedback:
		s.Keys[p.Key] = e.Seq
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

func (s *State) enqueue(e *events.Event, message *events.UserMessage) {
	s.Keys[message.Key] = e.Seq
	queued, place := Queued{Seq: e.Seq, Message: *message, TraceID: e.TraceID, Definition: s.Defined}, len(s.Queue)
	switch {
	case s.Turn != nil && message.Mode == events.ModeSteer:
		queued.Steers = s.Turn.Seq
	case s.Turn != nil && message.Mode == events.ModeInterrupt:
		s.mustEnd(e.Seq, events.Cancelled, "")
		place = 0
	}
	s.Queue = slices.Insert(s.Queue, place, queued)
}

// dequeue moves a queued message into the history.
func (s *State) dequeue(i int) Queued {
	next := s.Queue[i]
	if s.Queue = slices.Delete(s.Queue, i, i+1); len(s.Queue) == 0 {
		s.Queue = nil
	}
	s.History.add(events.Message{Role: events.RoleUser, Content: next.Message.Content, Images: next.Message.Images})
	s.History.addAll(next.Message.Steps)
	next.Message.Content, next.Message.Images, next.Message.Steps = "", nil, nil
	return next
}

func (s *State) mustEnd(cause uint64, status events.Status, reason string) {
	if s.Turn.Ending == nil {
		s.Turn.Ending = &Ending{status, reason, cause}
	}
}

func (s *State) startTurn(e *events.Event) error {
	if s.Turn != nil || len(s.Queue) == 0 {
		return errOutOfPlace
	}
	question := len(s.History.Messages)
	next := s.dequeue(0)
	s.Turn = &Turn{
		Queued: next, Outcome: Outcome{Message: next.Seq, Status: events.Running}, StartedAt: e.Time, Cause: e.Seq,
		Traceparent: s.Traceparent(&next), Budget: next.Agent.Budget, Question: question, Model: next.Agent.Model.Plugin,
	}
	return nil
}

func (s *State) applyInTurn(e *events.Event) error {
	turn := s.Turn
	switch p := e.Payload.(type) {
	case *events.ModelRequest:
		return s.openRequest(e, p)
	case *events.ModelPartial, *events.ModelResponse, *events.ModelError:
		return s.applyToRequest(e)
	case *events.AttemptFailed: // the retry or the result that comes with it changes the rest
		if request := s.request(e.Cause); request != nil {
			turn.charge(request.Model, p.Usage)
		}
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
		turn.Response, turn.Answer = nil, nil
		turn.Calls = append(turn.Calls, &Call{Seq: e.Seq, Attempt: 1, ToolCall: *p})
	case *events.CapabilityCall:
		s.openAside(e, p)
	case *events.ModelRebound:
		s.rebind(p.Binding)
	case *events.HookDecision:
		return s.applyAdvice(e, p)
	case *events.Cancel:
		s.Keys[p.Key] = e.Seq
		s.mustEnd(e.Seq, events.Cancelled, "")
	case *events.Timer:
		if s.Now = e.Time; s.outOfTime() != "" {
			s.mustEnd(e.Seq, events.Failed, s.outOfTime())
		}
	case *events.Step, *events.Note, *events.Steer, *events.TurnEnd:
		if !s.closeStep() {
			return errOutOfPlace
		}
		return s.applyBetweenSteps(e)
	default:
		return s.applyToCall(e)
	}
	return nil
}

func (s *State) applyBetweenSteps(e *events.Event) error {
	turn := s.Turn
	switch p := e.Payload.(type) {
	case *events.Step:
		return s.applyStep(p)
	case *events.Note:
		s.History.add(events.Message{Role: events.RoleUser, Content: p.Content})
		s.tell(e.Cause)
	case *events.Steer:
		i := s.steering()
		if i < 0 {
			return errOutOfPlace
		}
		if s.Joined == nil {
			s.Joined = map[uint64]uint64{}
		}
		s.Joined[s.dequeue(i).Seq] = turn.Seq
	case *events.TurnEnd:
		turn.Outcome.Status, turn.Outcome.Error = p.Status, p.Error
		turn.Outcome.Spent, s.Spent = s.spent()
		s.Ended, s.LastEnd, s.Turn = append(s.Ended, turn.Outcome), e.Seq, nil
	}
	return nil
}

func (s *State) applyToCall(e *events.Event) error {
	call := s.call(e.Cause)
	if call == nil || call.Result != nil || (call.Via != nil) != (e.Type() == events.TypeCapabilityResult) && e.Type() != events.TypeToolStarted {
		return errOutOfPlace
	}
	switch p := e.Payload.(type) {
	case *events.ApprovalRequested:
		call.Held, call.HeldAt = p, e.Seq
	case *events.Approval:
		if call.Held != nil && call.Held.Child != nil {
			call.Passed = &Passed{*p, call.Held.Child.Seq, e.Actor}
		}
		s.Keys[p.Key], call.Held = e.Seq, nil
	case *events.ToolStarted:
		call.Nonce, call.ClaimedAt = p.Nonce, e.Time
	case *events.ToolResult:
		if p.Recorded {
			s.applyRecorded(e.Seq, call, p)
		}
		s.closeCall(call, p)
		s.Turn.Cause = e.Seq
	case *events.CapabilityResult:
		s.closeCall(call, (*events.ToolResult)(p))
		if judged := s.call(call.Parent); judged != nil && call.Via.Point == events.PointCall {
			judged.Judging = false
		}
	}
	return nil
}

func (s *State) closeCall(call *Call, result *events.ToolResult) {
	call.Result, call.Held = result, nil
	if result.Unknown {
		s.doubt(call)
	}
	if result.Child != nil {
		s.applyChildOutcome(call, result.Child)
	}
	s.tell(result.Settles...)
}

// closeStep moves the step's results into the history, in call order, and reports false if some are not in.
// It has no event of its own, since hooks may still change a result: whatever comes after the step calls it.
func (s *State) closeStep() bool {
	turn := s.Turn
	if len(turn.Calls) == 0 {
		return true
	}
	if len(turn.Calls) < len(s.History.last().Calls) || slices.ContainsFunc(turn.Calls, (*Call).pending) {
		return false
	}
	for _, call := range turn.Calls {
		s.History.add(events.Message{
			Role: events.RoleTool, CallID: call.ID, Tool: call.Name, Content: call.Result.Content, Images: call.Result.Images, IsError: call.Result.IsError,
		})
	}
	turn.Calls = nil
	return true
}
