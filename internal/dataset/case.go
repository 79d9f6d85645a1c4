package dataset

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"github.com/reel/reel/pkg/events"
)

// Case is one turn as a test: a line of "reel export --format eval".
type Case struct {
	// ID is "SESSION/TURN".
	ID        string        `json:"id"`
	SessionID string        `json:"session_id"`
	Turn      int           `json:"turn"`
	Agent     string        `json:"agent"`
	Model     string        `json:"model,omitzero"`
	Status    events.Status `json:"status"`
	Error     string        `json:"error,omitzero"`
	Label     Label         `json:"label"`
	Feedback  []Feedback    `json:"feedback,omitempty"`

	// NotRunnable says why the turn cannot be taken again without its user, strategy or hooks.
	NotRunnable string `json:"not_runnable,omitzero"`

	Message string `json:"message"`
	// Steers holds the messages that joined the turn while it ran.
	Steers []string `json:"steers,omitempty"`
	// Steps holds the responses that called tools, in order.
	Steps []Step `json:"steps"`
	Reply string `json:"reply"`
	// Correction is what a person said that the reply should have been.
	Correction string `json:"correction,omitzero"`
	// Context is all that the model saw when it was first asked, the message included.
	Context events.Context `json:"context"`
	// Sections is the end of the context's system prompt, which hooks supplied.
	Sections string `json:"sections,omitzero"`
}

// Skip returns why the case is no test of a model, or "" if it is one.
func (c *Case) Skip() string {
	if !c.Label.Exemplary() {
		return "its label is " + string(c.Label)
	}
	return c.NotRunnable
}

// Feedback is a person's opinion of a turn.
type Feedback struct {
	Rating  *float64 `json:"rating,omitzero"`
	Comment string   `json:"comment,omitzero"`
}

// Step is a response that called tools.
type Step struct {
	Text  string `json:"text,omitzero"`
	Calls []Call `json:"calls"`
}

// Call is a tool call with the result that the model was shown.
type Call struct {
	Name      string         `json:"name"`
	Arguments string         `json:"arguments"`
	Result    string         `json:"result"`
	Images    []events.Image `json:"images,omitempty"`
	IsError   bool           `json:"is_error,omitzero"`
	// NotRun says that reel answered in the tool's place, as for bad arguments or a denial.
	NotRun bool `json:"not_run,omitzero"`
}

// Cases returns a case for each turn of a session. They share their contexts' messages.
func Cases(records []events.Record) ([]*Case, error) {
	turns, err := turnsOf(records)
	cases := make([]*Case, len(turns))
	for i, t := range turns {
		cases[i] = t.asCase(records[0].SessionID)
	}
	return cases, err
}

func (t *turn) asCase(id string) *Case {
	c := &Case{
		ID: fmt.Sprintf("%s/%d", id, t.Turn), SessionID: id, Turn: t.Turn, Agent: t.Agent, Status: t.end.Status, Error: t.end.Error,
		NotRunnable: t.unrunnable, Message: t.message, Steers: t.steers, Context: t.opening, Sections: t.sections,
	}
	c.Label, c.Correction = t.verdict()
	for _, feedback := range t.feedback {
		if feedback.Rating != nil || feedback.Comment != "" {
			c.Feedback = append(c.Feedback, Feedback{feedback.Rating, feedback.Comment})
		}
	}
	for _, x := range t.exchanges {
		if c.Model = x.model; len(x.reply.Calls) > 0 {
			c.Steps = append(c.Steps, x.asStep())
		}
	}
	if last := t.reply(); last != nil {
		c.Reply = last.reply.Content
	}
	return c
}

func (x *exchange) asStep() Step {
	step := Step{Text: x.reply.Content}
	for i, asked := range x.reply.Calls {
		call := Call{Name: asked.Name, Arguments: asked.Arguments}
		if i < len(x.calls) && x.calls[i].Result != nil {
			result := x.calls[i].Result
			call.Result, call.Images, call.IsError, call.NotRun = result.Content, result.Images, result.IsError, x.refused[x.calls[i].Seq]
		}
		step.Calls = append(step.Calls, call)
	}
	return step
}

// WriteCases writes a session's cases as JSON Lines, and counts them.
func WriteCases(w io.Writer, records []events.Record) (int, error) {
	cases, err := Cases(records)
	for i := 0; i < len(cases) && err == nil; i++ {
		if err = json.MarshalWrite(w, cases[i]); err == nil {
			_, err = io.WriteString(w, "\n")
		}
	}
	return len(cases), err
}

// ParseCase reads a line that WriteCases wrote, or one that a person made in its form.
func ParseCase(line []byte) (*Case, error) {
	c := &Case{}
	if err := json.Unmarshal(line, c); err != nil {
		return nil, fmt.Errorf("it is not a case: %w", err)
	}
	if len(c.Context.Messages) == 0 && c.Message != "" {
		c.Context.Messages = []events.Message{{Role: events.RoleUser, Content: c.Message}}
	}
	switch c.Label = cmp.Or(c.Label, Unrated); {
	case !c.Label.Exemplary() && c.Label != Bad && c.Label != Unfinished:
		return nil, fmt.Errorf("the label %.40q is not one of good, unrated, corrected, bad and unfinished", c.Label)
	case c.Label.Exemplary() && len(c.Context.Messages) == 0:
		return nil, errors.New(`it has no "message" or "context": reel export --format eval writes cases`)
	}
	return c, nil
}
