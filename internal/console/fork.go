package console

import (
	"net/http"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// editable is the text that a fork at the selected event may change.
type editable struct{ field, label, hint, text string }

func (v *sessionView) editable() editable {
	if message, ok := v.selected.Payload.(*events.UserMessage); ok {
		return editable{"message", "Message", "Its turn runs again, with this text.", message.Content}
	}
	if _, closed := v.pair(); closed != nil && closed.Input {
		if result, ok := closed.Payload.(*events.ToolResult); ok {
			return editable{"result", "Result of " + v.toolName(closed), "The model goes on from this result.", result.Content}
		}
	}
	return editable{"message", "A new message (optional)", "Leave it empty to run again from this event. A message starts a new turn after this one.", ""}
}

func (c *Console) fork(w http.ResponseWriter, r *http.Request) error {
	v, err := c.view(r)
	if err != nil {
		return err
	}
	if v.erased() {
		return session.WasErased(v.id)
	}
	fork := client.Fork{
		Parent: v.id, At: v.selected.Seq, Agent: r.FormValue("agent"), Model: r.FormValue("model"),
		LiveTools: r.Form.Has("live_tools"), Actor: visitor(r.Context()).Name,
	}
	was := v.editable()
	switch text := typed(r, was.field); {
	case text == asTyped(was.text) || !r.Form.Has(was.field):
	case was.field == "result":
		fork.Result = &text
	default:
		fork.Message = &text
	}
	id := client.NewSessionID()
	if _, err := c.Client.Fork(r.Context(), id, fork); err != nil {
		return err
	}
	return redirect(w, r, link("sessions/"+id+"/compare"))
}

// compareView is a fork beside its parent.
type compareView struct {
	parent, fork *story
	// shared is how many events the fork copied.
	shared uint64
}

func (c *Console) compare(w http.ResponseWriter, r *http.Request) error {
	if c.unchanged(r) {
		return nothingNew(w)
	}
	fork, err := c.load(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if fork.erased() {
		return showErased(w, r, fork)
	}
	e, from := fork.fork()
	if e == nil {
		return protocol.Errorf(protocol.CodeNotFound, "session %s is not a fork, so it has no parent to stand beside", fork.id)
	}
	parent, err := c.load(r.Context(), from.SessionID)
	if err != nil {
		return err
	}
	return show(w, r, comparePage(&compareView{parent, fork, e.Seq - 1}), nil)
}
