// Package dataset makes evaluation cases and fine-tuning examples of sessions, and runs the cases
// on a model. docs/datasets.md describes both forms.
package dataset

import (
	"cmp"
	"strings"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// Label says how good a turn was, by its outcome and the feedback on it.
type Label string

// The labels.
const (
	Good       Label = "good"
	Unrated    Label = "unrated" // it completed, and nobody objected
	Corrected  Label = "corrected"
	Bad        Label = "bad"
	Unfinished Label = "unfinished"
)

// Exemplary reports whether a turn shows what the agent should do.
func (l Label) Exemplary() bool { return l == Good || l == Unrated || l == Corrected }

// turn is one turn of a session, with every exchange that it had with its model.
type turn struct {
	events.TurnStart
	message string
	// opening is what the model first saw, and is empty if it was never asked.
	opening events.Context
	// sections is the end of its system prompt, which hooks supplied.
	sections string
	steers   []string
	// unrunnable says why the agent's model alone could not take the turn again.
	unrunnable string
	exchanges  []*exchange
	end        events.TurnEnd
	feedback   []*events.Feedback
}

// exchange is a response with the context that it answered.
type exchange struct {
	context events.Context
	// epoch is the same for contexts of which one is the beginning of the other.
	epoch, model string
	reply        events.Message
	// calls is the state's own, so each comes to hold its result as the hooks left it.
	calls []*session.Call
	// refused holds the seqs of those that were not let run.
	refused map[uint64]bool
	// draft marks a reply that the runtime answered with a note, as when a critic rejects it.
	draft bool
}

// turnsOf folds a session. It decides nothing, so it needs none of the session's plugins.
func turnsOf(records []events.Record) ([]*turn, error) {
	f := folder{owners: make([]*turn, len(records)+1)}
	for i := range records {
		e := &records[i].Event
		if err := f.state.Apply(e); err != nil {
			return nil, err
		}
		f.fold(e)
	}
	for i := range records { // only now, since a message that was queued gets its turn late
		if feedback, ok := records[i].Payload.(*events.Feedback); ok && records[i].Cause < records[i].Seq {
			about := f.owners[records[i].Cause]
			if f.owners[records[i].Seq] = about; about != nil {
				about.feedback = append(about.feedback, feedback)
			}
		}
	}
	return f.turns, nil
}

type folder struct {
	state session.State
	turns []*turn
	// owners holds the turn of each seq.
	owners []*turn
	// asked is the open request, unless that is a plugin's question, and answered the latest with a response.
	asked, answered *exchange
}

// fold takes an event that the state has just applied.
func (f *folder) fold(e *events.Event) {
	messages := f.state.History.Messages
	if start, ok := e.Payload.(*events.TurnStart); ok {
		f.turns = append(f.turns, &turn{TurnStart: *start, message: messages[f.state.Turn.Question].Content, end: events.TurnEnd{Status: events.Running}})
	}
	if len(f.turns) == 0 {
		return
	}
	t := f.turns[len(f.turns)-1]
	f.owners[e.Seq] = t
	switch p := e.Payload.(type) {
	case *events.TurnStart:
		f.owners[min(e.Cause, e.Seq)] = t
	case *events.Steer:
		f.owners[min(e.Cause, e.Seq)] = t
		t.steers = append(t.steers, messages[len(messages)-1].Content)
		t.interject("the user steered the turn")
	case *events.Note:
		t.note("the runtime", p.Content)
	case *events.HookDecision:
		t.note("the hook "+p.Hook, p.Note)
	case *events.Step:
		if t.note("the strategy", p.Note); p.Agent != "" {
			t.ruleOut("the strategy handed the turn over to " + p.Agent)
		}
	case *events.ModelRequest:
		if f.asked = nil; p.Question == nil {
			f.asked = &exchange{context: f.state.Context(), epoch: f.state.History.Epoch, model: p.Model, refused: map[uint64]bool{}}
			agent := f.state.Turn.Agent
			if t.opening.Messages == nil {
				t.opening = f.asked.context
				t.sections = strings.TrimPrefix(strings.TrimPrefix(t.opening.System, agent.System), "\n\n")
			}
			if p.Model != agent.Model.Plugin {
				t.ruleOut("a strategy or hook gave the turn to the model " + p.Model)
			}
		}
	case *events.ModelResponse:
		if f.asked != nil {
			f.answered, f.asked.reply = f.asked, messages[len(messages)-1]
			t.exchanges = append(t.exchanges, f.asked)
		}
	case *events.ToolCall:
		if f.answered != nil {
			f.answered.calls = f.state.Turn.Calls
		}
	case *events.ToolResult:
		if f.answered != nil && !e.Input && p.IsError && !p.Unknown && !p.Recorded && p.StartedAt.IsZero() {
			f.answered.refused[e.Cause] = true
		}
	case *events.TurnEnd:
		t.end = *p
	}
}

// note takes what the runtime added to the conversation, if anything.
func (t *turn) note(author, text string) {
	if text == "" {
		return
	}
	t.interject(author + " added a note during the turn")
	if n := len(t.exchanges); n > 0 && len(t.exchanges[n-1].reply.Calls) == 0 {
		t.exchanges[n-1].draft = true
	}
}

// interject takes a message in the user's role. One that precedes the first request is part of the opening.
func (t *turn) interject(reason string) {
	if t.opening.Messages != nil {
		t.ruleOut(reason)
	}
}

func (t *turn) ruleOut(reason string) { t.unrunnable = cmp.Or(t.unrunnable, reason) }

// verdict returns the turn's label, and its correction if it has one. The latest of each kind of feedback counts.
func (t *turn) verdict() (label Label, correction string) {
	var rating float64
	for _, feedback := range t.feedback {
		if feedback.Rating != nil {
			rating = *feedback.Rating
		}
		if feedback.Correction != "" {
			correction = feedback.Correction
		}
	}
	switch {
	case correction != "" && t.reply() != nil:
		return Corrected, correction
	case rating < 0 || correction != "" || t.end.Status == events.Failed:
		return Bad, correction
	case t.end.Status != events.Completed || t.reply() == nil:
		return Unfinished, ""
	case rating > 0:
		return Good, ""
	}
	return Unrated, ""
}

// reply returns the exchange that ended the turn with words, or nil.
func (t *turn) reply() *exchange {
	if n := len(t.exchanges); n > 0 && len(t.exchanges[n-1].reply.Calls) == 0 && t.end.Status != events.Running {
		return t.exchanges[n-1]
	}
	return nil
}
