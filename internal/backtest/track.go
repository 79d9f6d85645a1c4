package backtest

import (
	"slices"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/similarity"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// place is where something stands in a session, in terms that hold under any config.
type place struct {
	turn, step int
	// call counts from 1 within the step. It is 0 for what is about no call.
	call int
	kind events.Type
	// who and nth tell apart a step's consultations and questions.
	who events.Consult
	nth int
}

// fact is a decision that a backtest compares.
type fact struct {
	place
	seq uint64
	// matched says of a recorded fact that the candidate has decided something in its place.
	matched bool

	// For a tool call.
	tool, arguments string
	fate            fate
	// For a model request.
	model, digest string
	context       events.Context
	// For the end of a turn, whose place has no step.
	status events.Status
	steps  int
	// detail is why a call was refused, or a turn failed.
	detail string
}

// fate is what the runtime does with a tool call.
type fate string

const (
	runs    fate = "runs"
	waits   fate = "waits for approval"
	refused fate = "is refused"
)

// track follows one run of a session, recorded or new, and gives each effect its place.
type track struct {
	state session.State
	at    place
	// places and seqs map effects both ways.
	places map[uint64]place
	seqs   map[place]uint64
	// judging holds the tool calls whose fate is still open.
	judging []fact
	held    map[uint64]bool
}

// newTrack makes room for about so many effects.
func newTrack(effects int) *track {
	return &track{places: make(map[uint64]place, effects), seqs: make(map[place]uint64, effects), held: map[uint64]bool{}}
}

// observe returns the facts of one transition, which the state must already hold.
func (t *track) observe(transition []events.Event) (facts []fact) {
	for i := range transition {
		e := &transition[i]
		switch p := e.Payload.(type) {
		case *events.TurnStart:
			t.at = place{turn: p.Turn}
		case *events.ModelRequest:
			if p.Question == nil {
				t.at.step, t.at.call = t.at.step+1, 0
			}
			f := fact{place: t.name(e, place{turn: t.at.turn, step: t.at.step, who: p.Consult}), seq: e.Seq, model: p.Model, digest: p.Digest}
			if _, open := t.state.Effect(e.Seq); open {
				f.context = t.state.Context() // the history is only appended to, or replaced whole
			}
			facts = append(facts, f)
		case *events.ToolCall:
			t.at.call++
			t.judging = append(t.judging, fact{place: t.name(e, t.at), seq: e.Seq, tool: p.Name, arguments: p.Arguments})
		case *events.CapabilityCall:
			at := place{turn: t.at.turn, step: t.at.step, call: t.places[e.Cause].call, who: p.Consult}
			if p.Point == "" {
				at.who.Hook = p.Plugin
			}
			t.name(e, at)
		case *events.HookDecision:
			if j := t.judged(e.Cause); j >= 0 && p.Arguments != "" {
				t.judging[j].arguments = p.Arguments
			}
		case *events.ApprovalRequested:
			facts, t.held[e.Cause] = t.decide(facts, e.Cause, waits, p.Detail), !e.Input
		case *events.Approval:
			delete(t.held, e.Cause)
		case *events.ToolResult:
			if expired := t.places[e.Cause]; t.held[e.Cause] && transition[0].Type() == events.TypeTimer {
				expired.kind = events.TypeTimer
				facts = append(facts, fact{place: expired, seq: e.Seq})
			}
			facts = t.decide(facts, e.Cause, refused, p.Content)
		case *events.TurnEnd:
			facts = append(facts, fact{turn: t.at.turn, kind: e.Type(), seq: e.Seq, status: p.Status, steps: t.at.step, detail: p.Error})
		}
	}
	for _, call := range slices.Clone(t.judging) {
		if _, open := t.state.Effect(call.seq); open {
			facts = t.decide(facts, call.seq, runs, "")
		}
	}
	return facts
}

// name gives an effect the first free place of its kind.
func (t *track) name(e *events.Event, at place) place {
	for at.kind = e.Type(); t.seqs[at] != 0; {
		at.nth++
	}
	t.places[e.Seq], t.seqs[at] = at, e.Seq
	return at
}

func (t *track) judged(seq uint64) int {
	return slices.IndexFunc(t.judging, func(f fact) bool { return f.seq == seq })
}

// decide adds the fact of a call's fate, unless it has one already.
func (t *track) decide(facts []fact, seq uint64, fate fate, detail string) []fact {
	i := t.judged(seq)
	if i < 0 {
		return facts
	}
	call := t.judging[i]
	call.fate, call.detail, t.judging = fate, detail, slices.Delete(t.judging, i, i+1)
	return append(facts, call)
}

func isAdviser(kind plugin.Kind) bool { return kind == plugin.KindHook || kind == plugin.KindStrategy }

func sameArguments(a, b string) bool {
	return a == b || similarity.Arguments(a) == similarity.Arguments(b)
}
