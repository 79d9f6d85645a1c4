package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Backtest tries one candidate on sessions. It is safe for concurrent use.
type Backtest struct {
	Machine   *session.Machine
	Candidate *Candidate
	// Workers is nil if there are none in dry-run to ask.
	Workers *Workers
	// Live is nil unless the candidate's models are to be asked again.
	Live *Live
}

// Session returns how the candidate would change a session: its first changed decision, or else its
// first changed input, or else nil. The damage says why the records end early, if they do.
func (b *Backtest) Session(ctx context.Context, records []events.Record, damage *events.CorruptError) (*protocol.Divergence, error) {
	recorded, err := index(records)
	if broken, ok := errors.AsType[*events.CorruptError](err); ok {
		damage = broken
	}
	if damage != nil {
		return protocol.Damaged(damage), nil
	}
	r := &run{Backtest: b, ctx: ctx, recorded: recorded, track: newTrack(len(recorded.places)), was: map[string]events.Binding{}}
	for i := 0; i < len(recorded.inputs) && r.going(); i++ {
		r.refeed(&recorded.inputs[i])
	}
	r.catchUp()
	for _, f := range recorded.order {
		if r.going() && !r.recorded.facts[f.place].matched && f.who.Point == "" { // a question that is no longer asked is no change in itself
			r.compare(f, nil)
		}
	}
	if r.found = cmp.Or(r.changed, r.found); r.found != nil {
		r.found.SessionID = recorded.state.ID
	}
	return r.found, errors.Join(b.Workers.err(), ctx.Err())
}

// run is one session being decided again.
type run struct {
	*Backtest
	*track
	ctx      context.Context
	recorded *recording
	// was holds the models, hooks and strategies as they were recorded.
	was map[string]events.Binding
	// seq and now are those of the recorded input that it has reached.
	seq uint64
	now time.Time
	// found is what the candidate's logic changes, and changed what its live model does first.
	found, changed *protocol.Divergence
}

// going reports whether the recording still says what would happen next.
func (r *run) going() bool {
	return r.ctx.Err() == nil && (r.found == nil || r.found.Kind == protocol.DivergedInput)
}

// note keeps a divergence, unless an earlier one tells as much.
func (r *run) note(d protocol.Divergence) {
	if r.found == nil || r.found.Kind == protocol.DivergedInput && d.Kind != protocol.DivergedInput {
		r.found = &d
	}
}

func (r *run) undetermined(cause string) {
	r.note(protocol.Divergence{Seq: r.seq, Kind: protocol.DivergedUndetermined, Cause: cause, Reason: cause})
}

// refeed gives the candidate a recorded input, aimed at whatever stands in the same place in its run.
func (r *run) refeed(in *input) {
	e := in.Event
	r.seq = e.Seq
	// A deadline of the candidate's own has no timer in the recording.
	if deadline := r.state.Deadline(); !deadline.IsZero() && !deadline.Equal(in.deadline) && !deadline.After(e.Time) {
		r.now = deadline
		r.feed(events.Event{Actor: session.Actor, Payload: &events.Timer{}})
	}
	r.now = e.Time
	switch p := e.Payload.(type) {
	case *events.Custom, *events.Feedback, *events.ModelRebound:
		return
	case *events.Agent:
		e.Payload = r.definition(p)
	case *events.Fork:
		fork := *p
		fork.Agent, e.Payload = r.definition(p.Agent), &fork
	}
	if at, answers := r.recorded.places[e.Cause]; answers {
		if r.seqs[at] == 0 && at.kind != events.TypeCapabilityCall {
			r.catchUp()
		}
		if e.Cause = r.seqs[at]; e.Cause == 0 {
			return // as for a hook that the candidate has dropped
		}
		if effect, open := r.state.Effect(e.Cause); open && r.rehearse(effect, e.Payload) {
			return
		}
	}
	r.feed(e)
}

// definition returns what the candidate has in place of a recorded agent, and remembers that agent's workers.
func (r *run) definition(recorded *events.Agent) *events.Agent {
	for _, a := range recorded.WithTeam() {
		workers := []*events.Binding{&a.Model, a.Strategy.Worker}
		for i := range a.Models {
			workers = append(workers, &a.Models[i])
		}
		for _, hook := range a.Hooks {
			workers = append(workers, hook.Worker)
		}
		for _, worker := range workers {
			if worker != nil {
				r.was[worker.Plugin] = *worker
			}
		}
	}
	defined, err := r.define(recorded)
	if errors.Is(err, errUndescribed) {
		r.undetermined(err.Error())
	} else if err != nil {
		r.note(protocol.Divergence{Seq: r.seq, Kind: protocol.DivergedDecision, Cause: err.Error(), Reason: err.Error()})
	}
	return defined
}

// feed decides on an input, compares what follows, and answers whatever the recording never asked.
func (r *run) feed(e events.Event) {
	if !r.going() {
		return
	}
	e.SessionID, e.Time = r.recorded.state.ID, r.now
	transition, err := r.Machine.Decide(&r.state, e)
	if err != nil { // the candidate has no use for it; a decision that is then missing is found at the end
		return
	}
	facts := r.observe(transition)
	for i := range facts {
		recorded := r.recorded.facts[facts[i].place]
		if recorded != nil {
			recorded.matched = true
		}
		r.compare(recorded, &facts[i])
	}
	for _, effect := range r.state.Effects() {
		if _, open := r.state.Effect(effect.Seq); open && r.going() && r.recorded.seqs[r.places[effect.Seq]] == 0 {
			r.improvise(effect)
		}
	}
}

// improvise answers an effect that the recording does not have.
func (r *run) improvise(effect session.Effect) {
	at := r.places[effect.Seq]
	switch {
	case isAdviser(effect.Kind):
		if !r.rehearse(effect, nil) {
			r.undetermined(fmt.Sprintf("%s is consulted where the recording has no answer, and has no dry-run worker", effect.Address))
		}
	case at.who.Point == events.PointProbe:
		r.undetermined(effect.String() + " would be probed, which the recording does not show")
	case at.who.Point != "" && r.Live == nil:
		r.undetermined(fmt.Sprintf("%s asks a model a new question, which only --live can answer", asker(at.who)))
	case at.who.Point != "":
		if response := r.ask(effect.Name, r.state.Context()); response != nil {
			r.feed(events.Event{Cause: effect.Seq, Payload: response})
		}
	}
}

// catchUp answers the open consultations and questions out of turn, because the recording has moved past them.
func (r *run) catchUp() {
	for before := uint64(0); before != r.state.Seq; {
		before = r.state.Seq
		for _, effect := range r.state.Effects() {
			at := r.places[effect.Seq]
			if answer := r.recorded.answers[at]; answer != nil && at.who.Point != "" && !r.rehearse(effect, answer.Payload) {
				r.feed(events.Event{Actor: answer.Actor, Cause: effect.Seq, Payload: answer.Payload})
			}
		}
	}
}

// rehearse hands an effect to its worker in dry-run, and reports whether that has taken the place of the recorded input.
func (r *run) rehearse(effect session.Effect, recorded events.Payload) bool {
	_, answered := recorded.(*events.ToolResult)
	checks := effect.Kind == plugin.KindTool && answered && r.places[effect.Seq].kind == events.TypeToolCall
	if !checks && !isAdviser(effect.Kind) {
		return false
	}
	if r.Workers.Offer(effect.Address) == nil {
		if !checks && r.Candidate.changes(effect.Name, r.was[effect.Name].Digest) {
			r.undetermined(fmt.Sprintf("the settings of %s changed, and it has no dry-run worker", effect.Address))
		}
		return false
	}
	result, err := r.Workers.rehearse(r.ctx, effect.Address, r.state.Work(effect, nil))
	switch {
	case protocol.Is(err, protocol.CodeInvalid) && checks:
		call := r.recorded.facts[r.places[effect.Seq]]
		cause := fmt.Sprintf("the worker of %s refuses the call", call.tool)
		r.note(protocol.Divergence{
			Seq: call.seq, Kind: protocol.DivergedDecision, Cause: cause, Reason: cause + ": " + err.Error(), Recorded: call.String(), Decided: err.Error(),
		})
	case err != nil:
		r.undetermined(fmt.Sprintf("the dry-run worker of %s gave no answer: %v", effect.Address, err))
	case checks:
		return false
	default:
		r.feed(events.Event{Cause: effect.Seq, Payload: result})
	}
	return true
}

func asker(who events.Consult) string {
	if who.Hook == "" {
		return "the strategy"
	}
	return "the hook " + who.Hook
}
