// Package replayer feeds a session's recorded inputs to the kernel's logic again, with workers in
// dry-run answering from the log, and compares what is decided with what was recorded.
// It never writes to the log, and has no way to reach a live worker.
package replayer

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
)

// Recording is what there is to replay of one session.
type Recording struct {
	// From is the state before the first event: the zero State, or a snapshot's. Replay changes it.
	From   session.State
	Events []events.Record
	// Damage is why the events end early, if they do.
	Damage *events.CorruptError
	// Live says that the session may still be running, so an answer that is absent is not missing.
	Live bool
}

// Replay returns the first divergence, or nil if every decision is the same.
func Replay(machine *session.Machine, recording *Recording) *protocol.Divergence {
	state, rest := &recording.From, recording.Events
	for len(rest) > 0 {
		recorded := &rest[0].Event
		if !recorded.Input {
			return diverge(recorded, nil)
		}
		input, err := rehearse(state, *recorded)
		if err != nil {
			return refused(recorded, err)
		}
		decided, err := machine.Decide(state, input)
		if err != nil {
			return refused(recorded, err)
		}
		for i := range decided {
			switch {
			case i == len(rest) && recording.Damage != nil:
				return protocol.Damaged(recording.Damage)
			case i == len(rest):
				return diverge(nil, &decided[i])
			case !same(&rest[i].Event, &decided[i]):
				return diverge(&rest[i].Event, &decided[i])
			}
		}
		rest = rest[len(decided):]
	}
	if recording.Damage != nil {
		return protocol.Damaged(recording.Damage)
	}
	if open := state.Effects(); len(open) > 0 && !recording.Live && state.Status() == events.Running {
		_, err := worker.Rehearse(protocol.Rehearsal{Work: state.Work(open[0], nil)})
		return &protocol.Divergence{SessionID: state.ID, Seq: open[0].Seq, Kind: protocol.DivergedMissing,
			Reason: fmt.Sprintf("the call to %s cannot be replayed: %v (was the turn still running when it was exported?)", open[0].Address, err)}
	}
	return nil
}

// rehearse returns the input to feed. A worker's answer comes from the worker in dry-run; any other input is as recorded.
func rehearse(state *session.State, input events.Event) (events.Event, error) {
	effect, open := state.Effect(input.Cause)
	recorded := protocol.ReportOf(input.Payload)
	if !open || recorded == nil || effect.Kind == session.KindChild {
		return input, nil
	}
	report, err := worker.Rehearse(protocol.Rehearsal{Work: state.Work(effect, nil), Recorded: recorded})
	if err == nil {
		input.Payload = report.Payload()
	}
	return input, err
}

func same(recorded, decided *events.Event) bool {
	return recorded.Input == decided.Input && recorded.Cause == decided.Cause && recorded.Time.Equal(decided.Time) &&
		recorded.Actor == decided.Actor && recorded.TraceID == decided.TraceID &&
		(reflect.DeepEqual(recorded.Payload, decided.Payload) || bytes.Equal(encode(recorded.Payload), encode(decided.Payload)))
}

func encode(payload events.Payload) []byte {
	data, _ := json.Marshal(payload, json.Deterministic(true)) // it was decoded or decided, so it encodes
	return data
}

// diverge describes two events that differ. Either may be nil.
func diverge(recorded, decided *events.Event) *protocol.Divergence {
	d := &protocol.Divergence{Kind: protocol.DivergedDecision}
	describe := func(e *events.Event) string {
		if e == nil {
			return "nothing"
		}
		d.SessionID, d.Seq = e.SessionID, e.Seq
		return fmt.Sprintf("%s %.1000s", e.Type(), encode(e.Payload))
	}
	d.Recorded, d.Decided = describe(recorded), describe(decided)
	switch {
	case recorded == nil:
		d.Kind, d.Reason = protocol.DivergedMissing, fmt.Sprintf("the log ends where replay decides %s", decided.Type())
	case decided == nil:
		d.Reason = fmt.Sprintf("the log has %s, which replay does not decide", recorded.Type())
	case recorded.Type() != decided.Type():
		d.Reason = fmt.Sprintf("the log has %s, but replay decides %s", recorded.Type(), decided.Type())
	case d.Recorded == d.Decided:
		d.Reason = fmt.Sprintf("%s differs in its time, cause, actor or trace, or deep in its payload", recorded.Type())
	case recorded.Type() == events.TypeModelRequest:
		d.Kind, d.Reason = protocol.DivergedInput, "the model would see a different context"
	default:
		d.Reason = fmt.Sprintf("replay decides a different %s", recorded.Type())
	}
	return d
}

func refused(input *events.Event, err error) *protocol.Divergence {
	if damage, ok := errors.AsType[*events.CorruptError](err); ok {
		return protocol.Damaged(damage)
	}
	return &protocol.Divergence{SessionID: input.SessionID, Seq: input.Seq, Kind: protocol.DivergedDecision,
		Reason: fmt.Sprintf("replay refuses this %s: %v", input.Type(), err)}
}
