package transcript

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/version"
	"github.com/reel/reel/pkg/events"
)

// Actor is the actor of every input in a log that was made from a transcript.
const Actor = "import"

// Label is the session label that marks such a log, with the value "transcript", and LoosenedLabel
// the one that says why its agent could not be kept as it was configured.
const (
	Label         = "imported"
	LoosenedLabel = "loosened"
)

// Recording is a transcript as a log.
type Recording struct {
	Records []events.Record
	// Loosened says where the agent would have departed from the transcript, if it had to be loosened.
	Loosened string
}

// departure is the agent not doing what the transcript shows.
type departure string

func (d departure) Error() string { return string(d) }

// Record plays the transcript to an agent, which keeps its hooks, approvals and limits if they let
// the conversation go as it did. Every event has the transcript's own time, or else now.
func (t *Transcript) Record(machine *session.Machine, base *events.Agent, now time.Time) (Recording, error) {
	var recording Recording
	agent := t.define(base)
	if base.MaxSteps == 0 { // a bare agent has nothing to keep
		agent = t.loosen(agent)
	}
	p := &player{Transcript: t, machine: machine, time: cmp.Or(t.Created, now)}
	err := p.play(agent, map[string]string{Label: "transcript"})
	if departed, ok := errors.AsType[departure](err); ok {
		recording.Loosened = fmt.Sprintf("%.60s", departed)
		p = &player{Transcript: t, machine: machine, time: p.time}
		err = p.play(t.loosen(agent), map[string]string{Label: "transcript", LoosenedLabel: recording.Loosened})
	}
	recording.Records = p.log
	return recording, err
}

// player feeds a transcript to the machine, and keeps the first error.
type player struct {
	*Transcript
	machine *session.Machine
	time    time.Time

	state session.State
	log   []events.Record
	err   error
}

func (p *player) play(agent *events.Agent, labels map[string]string) error {
	p.feed(0, &events.SessionStart{Seed: p.Seed, User: p.User, Labels: labels, Extra: events.Provenance{Reel: version.String()}})
	p.feed(0, agent)
	for i := 0; i < len(p.Steps) && p.err == nil; i++ {
		if step := p.Steps[i]; step.Message == nil {
			p.err = cmp.Or(p.respond(step), p.err)
		} else {
			p.cancel()
			message := *step.Message
			message.Key = p.key()
			p.feed(0, &message)
		}
	}
	p.cancel()
	return p.err
}

// cancel ends a turn that the transcript leaves unanswered.
func (p *player) cancel() {
	if p.state.Turn != nil {
		p.feed(0, &events.Cancel{Key: p.key()})
	}
}

func (p *player) respond(step Step) error {
	turn := p.state.Turn
	if turn == nil || turn.Request == nil || turn.Request.Question != nil {
		return p.obstacle()
	}
	var calls []uint64
	response := p.state.Seq + 1
	for _, e := range p.feed(turn.Request.Seq, step.Response) {
		if e.Type() == events.TypeToolCall {
			calls = append(calls, e.Seq)
		}
	}
	if len(calls) != len(step.Results) || len(calls) == 0 && (p.state.Turn != nil || p.failed() && step.Response.Finish != events.FinishRefused) {
		return p.obstacle()
	}
	for i, seq := range calls {
		// Whatever the agent, reel answers arguments that are no JSON object itself.
		if _, runs := arguments(step.Response.Calls[i]); runs && step.Results[i] != nil {
			if err := p.answer(seq, step.Response.Calls[i].Name, step.Results[i]); err != nil {
				return err
			}
		}
	}
	if step.Bad {
		p.feed(response, &events.Feedback{Rating: new(-1.0), Comment: "the transcript gives it the weight 0", Key: p.key()})
	}
	return nil
}

func (p *player) answer(seq uint64, tool string, result *events.ToolResult) error {
	if _, held := p.state.HeldEffect(seq); held {
		p.feed(seq, &events.Approval{Approved: true, Reason: "the transcript shows that it ran", Key: p.key()})
	}
	effect, open := p.state.Effect(seq)
	if !open || effect.Kind == session.KindChild {
		return departure("a call to " + tool + " would not run as it did")
	}
	if effect.Unsafe {
		p.feed(seq, &events.ToolStarted{Nonce: Actor})
	}
	p.feed(seq, result)
	return nil
}

func (p *player) failed() bool { return p.state.Status() == events.Failed }

// obstacle says why the turn is not where the transcript is.
func (p *player) obstacle() departure {
	if p.failed() {
		return departure(p.state.TurnOf(0).Error)
	}
	return "a hook or the strategy would step in"
}

func (p *player) key() string { return "import-" + strconv.FormatUint(p.state.Seq+1, 10) }

// feed decides on an input, seals what follows, and returns it.
func (p *player) feed(cause uint64, payload events.Payload) (decided []events.Event) {
	input := events.Event{SessionID: p.ID, Time: p.time, Actor: Actor, Cause: cause, Payload: payload}
	if p.state.Turn == nil {
		trace := sha256.Sum256(fmt.Append(nil, p.Seed, len(p.state.Ended)))
		input.TraceID = hex.EncodeToString(trace[:16])
	}
	if p.err == nil {
		decided, p.err = p.machine.Decide(&p.state, input)
	}
	for i := 0; i < len(decided) && p.err == nil; i++ {
		record, previous := events.Record{Event: decided[i]}, ""
		if record.More = i < len(decided)-1; len(p.log) > 0 {
			previous = p.log[len(p.log)-1].Hash
		}
		record.Line, p.err = events.Seal(nil, &record.Event, previous)
		record.Line = bytes.TrimSuffix(record.Line, []byte("\n"))
		p.log = append(p.log, record)
	}
	return decided
}
