package recorder

import (
	"cmp"
	"fmt"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// turn is the little of a turn in progress that says whom its charges and failures belong to.
type turn struct {
	// Message is the seq of the message that it answers.
	Message uint64
	Agent   string
	// Model is the one that holds the conversation, and Aside the one that has been asked something else.
	Model model  `json:",omitzero"`
	Aside string `json:",omitzero"`
	// Uncounted is set until a charge has counted the turn.
	Uncounted bool `json:",omitzero"`
	// Calls names the tool of each open call.
	Calls map[uint64]string `json:",omitempty"`
}

// model is a model by its plugin's name, and by the provider's once that has answered.
type model struct {
	Plugin   string `json:"m,omitzero"`
	Provider string `json:"p,omitzero"`
}

// follow moves the turn past an event.
func (t *turn) follow(e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.TurnStart:
		*t = turn{Message: e.Cause, Agent: p.Agent, Uncounted: true}
	case *events.Step:
		t.Agent = cmp.Or(p.Agent, t.Agent)
	case *events.ModelRequest:
		if t.Aside = ""; p.Question != nil {
			t.Aside = p.Model
		} else if t.Model.Plugin != p.Model {
			t.Model = model{Plugin: p.Model}
		}
	case *events.ModelResponse:
		if t.Aside == "" {
			t.Model, t.Uncounted = t.answeredBy(p), false
		}
	case *events.ToolCall:
		if t.Calls == nil {
			t.Calls = map[uint64]string{}
		}
		t.Calls[e.Seq] = fmt.Sprintf("%.*s", maxName, p.Name)
	case *events.ToolResult:
		delete(t.Calls, e.Cause)
	case *events.TurnEnd:
		*t = turn{}
	case *events.Fork:
		if t.Message != 0 && p.Agent != nil { // the turn was counted in the parent, and goes on under the fork's agent
			t.Agent, t.Model, t.Uncounted = p.Agent.Name, model{Plugin: p.Agent.Model.Plugin}, false
			if t.Aside != "" {
				t.Aside = t.Model.Plugin
			}
		}
	}
}

// asked returns the model of the open request, whose provider has yet to answer.
func (t *turn) asked() model { return model{Plugin: cmp.Or(t.Aside, t.Model.Plugin)} }

func (t *turn) answeredBy(response *events.ModelResponse) model {
	by := t.asked()
	if len(response.Model) <= maxName {
		by.Provider = response.Model
	}
	return by
}

// origin is when a charge or failure arose, and under whom. There is one or more for each step, so the names are short.
type origin struct {
	Seq   uint64    `json:"s"`
	At    time.Time `json:"t"`
	Agent string    `json:"a"`
	Model model     `json:"m,omitzero"`
}

func (t *turn) origin(e *events.Event) origin { return origin{e.Seq, e.Time, t.Agent, t.Model} }

// concerns narrows a session that passed a filter to what came after its fork, at the time and under the agent and model that the filter names.
func (o origin) concerns(f *protocol.Filter, fork uint64) bool {
	return o.Seq > fork && !o.At.Before(f.Since) &&
		(f.Agent == "" || f.Agent == o.Agent) &&
		(f.Model == "" || f.Model == o.Model.Plugin || f.Model == o.Model.Provider)
}
