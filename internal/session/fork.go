package session

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/internal/similarity"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// ForkOrder says where to fork a session, and what to change there.
type ForkOrder struct {
	events.Fork
	TraceID string `json:"trace_id"`
	// Message replaces the user message at the seq, or else follows the turn that the seq is in.
	Message *events.UserMessage `json:"message,omitzero"`
	// Result replaces the result of the tool call at the seq.
	Result *events.ToolResult `json:"result,omitzero"`
}

// Plan returns the events that a fork copies from its parent, and the inputs that follow. The event at the
// order's seq is the first to happen anew: a request is asked again, and a message or result may differ.
func (o ForkOrder) Plan(id string, parent []events.Record) (copied, inputs []events.Event, err error) {
	if o.Seq < 1 || o.Seq > uint64(len(parent)) {
		return nil, nil, protocol.Errorf(protocol.CodeInvalid, "session %s has events 1 to %d", o.SessionID, len(parent))
	}
	at, err := o.pivot(parent)
	fork := o.Fork
	if err == nil {
		fork.Answers, err = answersFrom(parent, at)
	}
	if err != nil {
		return nil, nil, err
	}
	inputs = []events.Event{{Payload: &fork}}
	switch {
	case o.Result != nil:
		fork.Answers[0].Result = *o.Result
	case o.Message != nil:
		inputs = append(inputs, events.Event{Payload: o.Message})
	case at < len(parent):
		// Any other input comes by itself: from the record, or from a worker that is asked again.
		if e := &parent[at].Event; slices.Contains([]events.Type{events.TypeUserMessage, events.TypeModelResponse, events.TypeApproval}, e.Type()) {
			inputs = append(inputs, events.Event{Actor: e.Actor, Cause: e.Cause, Payload: e.Payload})
		}
	}
	for _, record := range parent[:at] {
		e := record.Event
		switch p := e.Payload.(type) {
		case *events.SessionStart:
			start := *p
			start.Origin, e.Payload = cmp.Or(p.Origin, o.SessionID), &start
		case *events.Custom: // it would happen again for whoever follows the log, as an old save would for a memory
			e.Payload = &events.Custom{Name: "reel.omitted", Data: jsontext.Value("null")}
		}
		e.SessionID = id
		copied = append(copied, e)
	}
	return copied, inputs, nil
}

// pivot returns the index of the first input that the fork does not copy.
func (o ForkOrder) pivot(parent []events.Record) (int, error) {
	at := int(o.Seq) - 1
	from := func(start int, match func(*events.Event) bool) int {
		for start < len(parent) && !match(&parent[start].Event) {
			start++
		}
		return start
	}
	switch e := &parent[at].Event; {
	case o.Result != nil && o.Message != nil:
		return 0, protocol.Errorf(protocol.CodeInvalid, "a fork changes a message or a result, not both")
	case o.Result != nil:
		at = from(at, func(r *events.Event) bool {
			return r.Type() == events.TypeToolResult && (r.Seq == e.Seq || r.Cause == e.Seq)
		})
		if at == len(parent) || !ran(parent, at) {
			return 0, protocol.Errorf(protocol.CodeInvalid, "seq %d is not a tool call that ran, nor the result of one", o.Seq)
		}
	case at < 2:
		return from(at, func(r *events.Event) bool { return r.Type() == events.TypeUserMessage }), nil
	case o.Message != nil && e.Type() != events.TypeUserMessage:
		end := from(at, func(r *events.Event) bool { return r.Type() == events.TypeTurnEnd })
		return from(end, func(r *events.Event) bool { return r.Input }), nil
	case e.Type() == events.TypeModelResponse: // to get another, its request is made again
		at = int(e.Cause) - 1
	}
	for at > 0 && !parent[at].Input {
		at--
	}
	if parent[at].Type() == events.TypeAgentDefined || parent[at].Type() == events.TypeFork {
		at = from(at+1, func(r *events.Event) bool { return r.Input })
	}
	return at, nil
}

// ran reports whether the result at that index came of running its call: the tool's answer, or its last failed attempt.
func ran(log []events.Record, at int) bool {
	return log[at].Input || log[at-1].Type() == events.TypeAttemptFailed && log[at-1].Cause == log[at].Cause
}

// answersFrom returns what tools answered from that index on, with the arguments that they ran on.
func answersFrom(parent []events.Record, from int) (answers []events.RecordedAnswer, err error) {
	var s State
	for i := range parent {
		e := &parent[i].Event
		result, isResult := e.Payload.(*events.ToolResult)
		if call := s.call(e.Cause); isResult && call != nil && i >= from && (ran(parent, i) || call.Nonce != "" || result.Recorded && s.Forked != nil && s.Forked.match(call) >= 0) {
			answers = append(answers, events.RecordedAnswer{Tool: call.Name, Arguments: similarity.Arguments(call.Arguments), Result: *result})
		}
		if err := s.Apply(e); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func (s *State) applyFork(e *events.Event, fork *events.Fork) error {
	if fork.Agent == nil {
		return errOutOfPlace
	}
	s.Start.Seed, s.Start.Parent, s.Defined, s.ForkedAt = fork.Seed, nil, define(fork.Agent), e.Seq
	s.Forked = &Forked{slices.Clone(fork.Answers), fork.LiveTools, e.Time}
	for i := range s.Queue {
		s.Queue[i].Definition = s.Defined
	}
	if turn := s.Turn; turn != nil {
		turn.Definition, turn.Model, turn.Budget = s.Defined, fork.Agent.Model.Plugin, fork.Agent.Budget
		if turn.Request != nil {
			turn.Request.Model = turn.Model
		}
	}
	return nil
}

// Forked is what a fork has left of its parent's record.
type Forked struct {
	Answers   []events.RecordedAnswer
	LiveTools bool
	At        time.Time
}

func (f *Forked) match(call *Call) int {
	arguments := similarity.Arguments(call.Arguments)
	return slices.IndexFunc(f.Answers, func(a events.RecordedAnswer) bool { return a.Tool == call.Name && a.Arguments == arguments })
}

// answerFromRecord closes one call that a fork is about to run, and reports whether there was any.
// Every way to a worker passes here, so a fork runs no tool unless it was asked to.
func (t *transition) answerFromRecord() bool {
	if t.Forked == nil || t.Turn == nil {
		return false
	}
	for _, call := range t.Turn.Calls {
		if !call.open() {
			continue
		}
		switch i := t.Forked.match(call); {
		case i >= 0:
			result := t.Forked.Answers[i].Result
			result.Recorded, result.Run, result.Child = true, events.Run{}, nil
			t.close(call, &result)
			t.afterEffect(call.Seq)
		case t.Forked.LiveTools && (call.Nonce == "" || !call.ClaimedAt.Before(t.Forked.At)): // and not one that the parent had started
			continue
		default:
			miss := errorResult(fmt.Sprintf("the fork's parent has no recorded answer to %s %.500s, and only a fork with --live-tools runs tools", call.Name, call.Arguments))
			miss.Recorded = true
			t.close(call, miss)
			t.windDown()
		}
		return true
	}
	return false
}

// applyRecorded follows a result that a fork gave in place of running the call: its parent's, or a miss, which ends the turn.
func (s *State) applyRecorded(seq uint64, call *Call, result *events.ToolResult) {
	if f := s.Forked; f != nil && f.match(call) >= 0 {
		i := f.match(call)
		f.Answers = slices.Delete(f.Answers, i, i+1)
	} else {
		s.mustEnd(seq, events.Failed, result.Content)
	}
}
