package session

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Actor is the actor of every decision.
const Actor = "kernel"

// Decide numbers the input, applies it and the decisions that follow from it, and returns them all.
// The caller must commit them or throw the state away. With an error the state is unchanged:
// it is ErrDuplicate, or a *protocol.Error that says why the input was refused.
func (m *Machine) Decide(s *State, input events.Event) ([]events.Event, error) {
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
	case *events.Approval:
		if !p.Approved {
			t.emit(input.Cause, deniedResult(p.Reason))
		}
	case *events.ToolSettled:
		t.answerHeldCalls()
	case *events.Cancel:
		t.cancel(input.Seq)
	}
	t.closeOrphans()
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

// proceed starts turns and asks their strategy, until something is in flight or nothing is left to do.
func (t *transition) proceed() {
	for {
		switch {
		case t.Turn == nil && len(t.Queue) > 0:
			t.emit(t.Queue[0].Seq, &events.TurnStart{Turn: len(t.Ended) + 1, Agent: t.Queue[0].Agent.Name})
		case t.Turn != nil && t.Turn.Request == nil && len(t.Turn.Calls) == 0:
			t.take(t.nextStep())
		default:
			return
		}
	}
}

// nextStep asks the strategy. A broken strategy fails its own turn and nothing else.
func (t *transition) nextStep() (step plugin.Step) {
	turn := t.Turn
	fail := func(cause any) plugin.Step {
		return plugin.Step{Action: plugin.EndTurn, Error: fmt.Sprintf("strategy %s failed: %v", turn.Agent.Strategy.Use, cause)}
	}
	defer func() {
		if cause := recover(); cause != nil {
			step = fail(cause)
		}
	}()
	strategy, err := t.strategy(turn.Agent.Strategy)
	if err != nil {
		return fail(err)
	}
	step = strategy.Next(plugin.Turn{
		Agent: turn.Agent, Messages: t.History.Messages, Steps: turn.Steps,
		Response: turn.Response, Failure: turn.Failure, Now: t.Now, Rand: t.rand(),
	})
	if step.Action != plugin.AskModel && step.Action != plugin.EndTurn && (step.Action != plugin.RunTools || !t.hasCalls()) {
		return fail(fmt.Sprintf("action %d is not possible here", step.Action))
	}
	return step
}

func (t *transition) take(step plugin.Step) {
	if step.Action == plugin.RunTools {
		t.openCalls(t.screen)
		return
	}
	if t.hasCalls() { // every call needs a result, whatever the strategy makes of it
		t.openCalls(func(*Call) events.Payload { return errorResult("This call was not run.") })
	}
	switch {
	case step.Action == plugin.AskModel && t.Turn.Steps < t.Turn.Agent.MaxSteps:
		t.askModel()
	case step.Action == plugin.AskModel:
		t.endTurn(t.Turn.Cause, events.Failed, fmt.Sprintf("the turn reached max_steps (%d model calls)", t.Turn.Steps))
	case step.Error != "":
		t.endTurn(t.Turn.Cause, events.Failed, step.Error)
	default:
		t.endTurn(t.Turn.Cause, events.Completed, "")
	}
}

func (t *transition) askModel() {
	for _, d := range t.Doubts {
		if d.Settled != nil && !d.Told {
			t.emit(d.SettledSeq, &events.Note{Content: "[Note from the runtime, not the user] " + d.settlement()})
		}
	}
	turn := t.Turn
	t.emit(turn.Cause, &events.ModelRequest{
		Model: turn.Agent.Model.Plugin, Step: turn.Steps + 1, Messages: len(t.History.Messages),
		Digest: turn.Digest.with(string(t.History.Digest[:])).String(),
	})
}

func (t *transition) endTurn(cause uint64, status events.Status, reason string) {
	t.emit(cause, &events.TurnEnd{Status: status, Error: reason, Usage: t.Turn.Outcome.Usage, Digest: t.History.Digest.String()})
}

// cancel closes every open effect, so that the history stays valid, and ends the turn.
func (t *transition) cancel(cause uint64) {
	const reason = "the turn was cancelled"
	if request := t.Turn.Request; request != nil {
		t.emit(request.Seq, &events.ModelError{Error: events.Failure{Kind: events.KindCancelled, Message: reason}})
	}
	for _, call := range t.Turn.Calls {
		if call.Result == nil {
			t.abandon(call, reason)
		}
	}
	t.closeOrphans()
	t.endTurn(cause, events.Cancelled, "")
}

// The waits between attempts. A provider that asks for more than the last is not waited for.
const (
	firstBackoff  = 500 * time.Millisecond
	maxBackoff    = 8 * time.Second
	maxRetryAfter = 2 * time.Minute
)

func (t *transition) retryOrClose(seq uint64, failed *events.AttemptFailed) {
	effect, _ := t.Effect(seq)
	failure := failed.Error
	wait := time.Duration(failure.RetryAfter)
	if failure.Retryable && !effect.Unsafe && failed.Attempt <= effect.Binding.Retries && wait <= maxRetryAfter {
		if wait <= 0 {
			wait = min(firstBackoff<<min(failed.Attempt-1, 8), maxBackoff)
			wait -= time.Duration(t.rand().Int64N(int64(wait / 4)))
		}
		t.emit(seq, &events.Retry{Attempt: failed.Attempt + 1, At: t.Now.Add(wait).UTC()})
		return
	}
	if t.request(seq) != nil {
		t.emit(seq, &events.ModelError{Error: failure})
		return
	}
	result := errorResult("The call failed: " + failure.Message)
	if effect.Nonce != "" && !failure.NotRun {
		result = unknownResult(failure.Message)
	}
	result.Run = failed.Run
	t.close(t.call(seq), result)
}

// rand returns a generator that depends only on the session's seed and the current seq.
func (s *State) rand() *rand.Rand {
	seed := sha256.Sum256([]byte(s.Start.Seed))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(seed[:]), s.Seq))
}
