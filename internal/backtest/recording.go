package backtest

import (
	"slices"
	"time"

	"github.com/reel/reel/pkg/events"
)

// recording is a session as it happened, by place.
type recording struct {
	*track
	inputs []input
	facts  map[place]*fact
	// order holds the facts in the order of the log.
	order []*fact
	// answers holds the input that closed each request and consultation.
	answers map[place]*events.Event
}

// input is a recorded input, with the deadline that the session had when it came.
type input struct {
	events.Event
	deadline time.Time
}

// index folds a session. It decides nothing, so it reads logs of strategies and hooks that this binary lacks.
func index(records []events.Record) (*recording, error) {
	effects := len(records) / 2 // each has a request and an answer
	r := &recording{
		track: newTrack(effects), inputs: make([]input, 0, effects+2),
		facts: make(map[place]*fact, effects), answers: make(map[place]*events.Event, effects/2),
	}
	var transition []events.Event
	for i := range records {
		e := &records[i].Event
		if e.Input {
			r.inputs = append(r.inputs, input{*e, r.state.Deadline()})
		}
		if err := r.state.Apply(e); err != nil {
			return nil, err
		}
		if e.Input {
			r.keep(&r.inputs[len(r.inputs)-1].Event)
		}
		if transition = append(transition, *e); i+1 < len(records) && !records[i+1].Input {
			continue
		}
		facts := r.observe(transition)
		for i := range facts {
			r.facts[facts[i].place], r.order = &facts[i], append(r.order, &facts[i])
		}
		transition = transition[:0]
	}
	return r, nil
}

// response returns the recorded response to the request in a place, or nil.
func (r *recording) response(at place) (response *events.ModelResponse) {
	if answer := r.answers[at]; answer != nil {
		response, _ = answer.Payload.(*events.ModelResponse)
	}
	return response
}

// keep notes an input that has just been applied.
func (r *recording) keep(e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.CapabilityResult:
		e.Payload = (*events.ToolResult)(p) // as its worker reported it
	case *events.ModelResponse:
		// An id that the runtime made up follows from a seq. The recorded one keeps a shift in seqs out of the context.
		if history := r.state.History.Messages; len(p.Calls) > 0 && len(history[len(history)-1].Calls) == len(p.Calls) {
			response := *p
			response.Calls = slices.Clone(history[len(history)-1].Calls)
			e.Payload = &response
		}
	default:
		return
	}
	r.answers[r.places[e.Cause]] = new(*e)
}
