package console

import (
	"context"
	"net/http"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// newChat picks the session's id before its first message, so that the page can listen from the first token.
func newChat(w http.ResponseWriter, r *http.Request) error {
	return redirect(w, r, link("chat/"+client.NewSessionID(), "agent", r.FormValue("agent")))
}

// conversation is load for a session that need not exist yet.
func (c *Console) conversation(ctx context.Context, id string) (*story, error) {
	s, err := c.load(ctx, id)
	if protocol.Is(err, protocol.CodeNotFound) {
		return &story{id: id}, nil
	}
	return s, err
}

func (c *Console) chat(w http.ResponseWriter, r *http.Request) error {
	if c.unchanged(r) {
		return nothingNew(w)
	}
	s, err := c.conversation(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if s.erased() {
		return showErased(w, r, s)
	}
	agent := r.FormValue("agent")
	if s.agent() != "" {
		agent = s.agent()
	}
	return show(w, r, chatPage(s, c.choices().agents, agent), nil)
}

func (c *Console) send(w http.ResponseWriter, r *http.Request) error {
	message := client.Message{Content: typed(r, "content"), Agent: r.FormValue("agent"), Actor: visitor(r.Context()).Name}
	if _, err := c.read(r.Context(), r.PathValue("id")); protocol.Is(err, protocol.CodeNotFound) {
		message.User = message.Actor // a session that exists stays its own user's
	}
	if _, err := c.Client.Send(r.Context(), r.PathValue("id"), message); err != nil {
		return err
	}
	return nothingNew(w)
}

func (c *Console) cancel(w http.ResponseWriter, r *http.Request) error {
	return c.command(w, r, api.Command{Cancel: &events.Cancel{Key: client.NewKey()}})
}
