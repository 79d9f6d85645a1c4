package backtest

import (
	"cmp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// compare notes how a decision differs from the recorded one in its place. Either may be nil.
func (r *run) compare(recorded, decided *fact) {
	if !r.going() {
		return
	}
	d := protocol.Divergence{Kind: protocol.DivergedDecision, Seq: r.seq}
	switch some := cmp.Or(recorded, decided); {
	case recorded == nil && some.who.Point != "":
		return // a new question, for improvise
	case recorded == nil && r.recorded.facts[place{turn: some.turn, kind: events.TypeTurnEnd}] == nil && some.kind != events.TypeTurnEnd:
		return // the recording ends before it could say
	case some.kind == events.TypeToolCall:
		d.Cause = callChange(recorded, decided)
	case some.kind == events.TypeTimer && recorded == nil:
		recorded = r.recorded.facts[place{turn: some.turn, step: some.step, call: some.call, kind: events.TypeToolCall}]
		d.Cause = "the wait for " + recorded.tool + " now runs out"
	case some.kind == events.TypeTimer && decided == nil:
		d.Cause = "a wait for approval no longer runs out"
	case some.kind == events.TypeTimer:
	case some.kind == events.TypeTurnEnd:
		d.Cause = endChange(recorded, decided)
	case decided == nil:
		d.Cause = "the model is no longer asked"
	case recorded == nil:
		recorded = r.recorded.facts[place{turn: some.turn, kind: events.TypeTurnEnd}]
		d.Cause = "the turn goes on where it had ended"
	default:
		r.compareRequests(recorded, decided)
	}
	if d.Cause != "" {
		d.Recorded, d.Decided = recorded.String(), decided.String()
		if d.Reason = d.Cause; decided != nil && decided.detail != "" {
			d.Reason += ": " + decided.detail
		}
		if recorded != nil {
			d.Seq = recorded.seq
		}
		r.note(d)
	}
}

func callChange(recorded, decided *fact) string {
	switch {
	case recorded == nil:
		return decided.tool + " is now called"
	case decided == nil:
		return recorded.tool + " is no longer called"
	case recorded.fate == decided.fate && (decided.fate == refused || sameArguments(recorded.arguments, decided.arguments)):
		return ""
	case recorded.fate == decided.fate:
		return decided.tool + " gets other arguments"
	case decided.fate == waits:
		return decided.tool + " now needs approval"
	case decided.fate == refused:
		return decided.tool + " is now refused"
	case recorded.fate == waits:
		return decided.tool + " no longer needs approval"
	}
	return decided.tool + " is no longer refused"
}

func endChange(recorded, decided *fact) string {
	switch {
	case decided == nil:
		return "the turn no longer ends"
	case recorded == nil || recorded.status != decided.status:
		return "the turn now ends as " + string(decided.status)
	case recorded.steps != decided.steps:
		return "the turn ends sooner"
	}
	return ""
}

func (r *run) compareRequests(recorded, decided *fact) {
	d := protocol.Divergence{Kind: protocol.DivergedInput, Seq: recorded.seq}
	answer := r.recorded.response(recorded.place)
	switch was, now := r.was[recorded.model].Digest, r.Candidate.Digests[decided.model]; {
	case r.found != nil:
	case r.Candidate.changes(decided.model, was), (was == "" || now == "") && recorded.model != decided.model && answer != nil && answer.Request.Adapter != "":
		d.Cause = "the model or its settings changed"
		d.Recorded, d.Decided = modelText(recorded.model, sentParams(answer), was), modelText(decided.model, r.Candidate.Gists[decided.model], now)
	case recorded.digest != decided.digest:
		d.Cause, d.Recorded, d.Decided = contextChange(&recorded.context, &decided.context)
	}
	if d.Reason = d.Cause; d.Cause != "" {
		r.note(d)
	}
	if r.Live != nil && answer != nil && recorded.who.Point == "" {
		r.askAgain(recorded, decided, answer)
	}
}
