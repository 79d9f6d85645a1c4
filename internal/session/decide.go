package session

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/reel/reel/pkg/events"
)

// Actor is the actor of every decision.
const Actor = "kernel"

// Decide numbers the input, applies it and the decisions that follow from it, and returns them all.
// The caller must commit them or throw the state away. With an error the state is unchanged:
// it is ErrDuplicate, or a *protocol.Error that says why the input was refused.
func (m *Machine) Decide(s *State, input events.Event) ([]events.Event, error) {
	if input.IsTombstone() { // it has its own seq, and nothing follows from it
		return []events.Event{input}, s.Apply(&input)
	}
	if err := s.admit(&input); err != nil {
		return nil, err
	}
	input.Seq, input.Input = s.Seq+1, true
	if err := s.Apply(&input); err != nil {
		return nil, err
	}
	t := transition{Machine: m, State: s, events: append(make([]events.Event, 0, 2), input)}
	switch p := input.Payload.(type) {
	case *events.AttemptFailed:
		t.retryOrClose(input.Cause, p)
		t.afterEffect(input.Cause)
	case *events.ModelResponse, *events.ToolResult, *events.CapabilityResult:
		t.afterEffect(input.Cause)
	case *events.Approval:
		if call := t.call(input.Cause); !p.Approved && call.Passed == nil {
			t.close(call, deniedResult(p.Reason))
		}
	case *events.ToolSettled:
		t.answerHeldCalls()
	case *events.Timer:
		t.expireApprovals()
	}
	t.windDown()
	t.proceed()
	return t.events, nil
}

// transition collects the decisions that follow one input.
type transition struct {
	*Machine
	*State
	events []events.Event
}

// emit applies a decision and returns its seq.
func (t *transition) emit(cause uint64, payload events.Payload) uint64 {
	e := events.Event{SessionID: t.ID, Seq: t.Seq + 1, Time: t.Now, Actor: Actor, Cause: cause, Payload: payload}
	if t.Turn != nil {
		e.TraceID = t.Turn.TraceID
	} else {
		e.TraceID = t.Queue[0].TraceID
	}
	if err := t.Apply(&e); err != nil {
		panic(fmt.Sprintf("decided an event that cannot be applied: %v", err))
	}
	t.events = append(t.events, e)
	return e.Seq
}

// afterEffect does what follows an attempt's end.
func (t *transition) afterEffect(seq uint64) {
	t.closeOrphans()
	if t.Turn.Ending == nil {
		t.resume(seq)
	} else if call := t.call(seq); call != nil && call.Via == nil && call.Result != nil {
		t.withhold(call)
	}
}

// proceed starts turns and moves them on, until something is in flight or nothing is left to do.
func (t *transition) proceed() {
	for {
		switch turn := t.Turn; {
		case t.answerFromRecord():
		case turn == nil && len(t.Queue) > 0:
			t.emit(t.Queue[0].Seq, &events.TurnStart{Turn: len(t.Ended) + 1, Agent: t.Queue[0].Agent.Name})
		case turn == nil || turn.Request != nil || slices.ContainsFunc(turn.Asides, (*Call).pending) || !t.closeStep():
			return
		case turn.Ending != nil:
			t.endTurn(turn.Ending.Status, turn.Ending.Error)
		case turn.Failure != nil:
			t.consultHooks(events.PointFailure, nil, 0)
		default:
			t.consultStrategy()
		}
	}
}

// askModel prepares the next request, which the hooks may still change or stop.
func (t *transition) askModel() {
	if t.overBudget() {
		return
	}
	if t.Turn.Briefed {
		t.consultHooks(events.PointStep, nil, 0)
	} else {
		t.consultHooks(events.PointTurn, nil, 0)
	}
}

// sendRequest asks the model, after adding what has come in since it was last asked.
func (t *transition) sendRequest() {
	if t.overBudget() {
		return
	}
	for _, d := range t.Doubts {
		if d.Settled != nil && !d.Told {
			t.emit(d.SettledSeq, &events.Note{Content: "[Note from the runtime, not the user] " + t.settlement(d)})
		}
	}
	for i := t.steering(); i >= 0; i = t.steering() {
		t.emit(t.Queue[i].Seq, &events.Steer{})
	}
	turn := t.Turn
	t.emit(turn.Cause, &events.ModelRequest{
		Model: turn.Model, Step: turn.Steps + 1, Messages: len(t.History.Messages),
		Digest: t.setup().with(string(t.History.Digest[:])).String(),
	})
}

// steering returns the place in the queue of the first message that was sent to steer the turn, or -1.
func (s *State) steering() int {
	return slices.IndexFunc(s.Queue, func(q Queued) bool { return q.Steers == s.Turn.Seq })
}

// complete ends the turn, unless a message has come to steer it.
func (t *transition) complete() {
	if t.steering() >= 0 {
		t.askModel()
	} else {
		t.endTurn(events.Completed, "")
	}
}

func (t *transition) endTurn(status events.Status, reason string) {
	t.declineCalls()
	turn := t.Turn
	cause := turn.Cause
	if turn.Ending != nil {
		cause = turn.Ending.Cause
	}
	t.emit(cause, &events.TurnEnd{
		Status: status, Error: reason, Usage: turn.Outcome.Usage, Cost: turn.Outcome.Spent.Cost, Digest: t.History.Digest.String(),
	})
}

// windDown closes the effects of a turn that must end, so that the history stays valid.
// A child session stays open until it has ended too.
func (t *transition) windDown() {
	turn := t.Turn
	if turn == nil || turn.Ending == nil {
		return
	}
	reason := "the turn was cancelled"
	if turn.Ending.Error != "" {
		reason = turn.Ending.Error
	}
	if request := turn.Request; request != nil {
		t.emit(request.Seq, &events.ModelError{Error: events.Failure{Kind: events.KindCancelled, Message: reason}})
	}
	for _, call := range turn.Calls {
		if call.pending() && !call.isOpenChild() {
			t.abandon(call, reason)
		}
	}
	for _, aside := range turn.Asides {
		if aside.pending() {
			if t.abandon(aside, reason); aside.Via.Point == events.PointResult {
				t.withhold(t.call(aside.Parent))
			}
		}
	}
}

// rand returns a generator that depends only on the session's seed and the current seq.
func (s *State) rand() *rand.Rand {
	seed := sha256.Sum256([]byte(s.Start.Seed))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(seed[:]), s.Seq))
}
