package gateway

import (
	"errors"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// sessionHeader names the session that records a call.
const sessionHeader = "Reel-Session-Id"

// chatCall is a call of the Chat Completions API, and the session that answers it.
type chatCall struct {
	*Gateway
	*request
	body    *completions.ChatRequest
	id      string
	message client.Message
}

func (g *Gateway) chat(r *request, body *completions.ChatRequest) (_ *completions.ChatCompletion, err error) {
	c := &chatCall{Gateway: g, request: r, body: body}
	if c.message, err = body.Message(); err != nil {
		return nil, err
	}
	if _, err := g.findModel(r, body.Model); err != nil {
		return nil, err
	}
	if ignored := body.Ignored(); len(ignored) > 0 {
		r.w.Header().Set("Reel-Ignored", strings.Join(ignored, ", "))
	}
	if body.Stream {
		return nil, c.stream()
	}
	if c.id, err = c.pickSession(); err != nil {
		return nil, err
	}
	turn, err := g.await(r, c.id, c.send)
	if err != nil {
		return nil, err
	}
	finish, err := c.finish(turn)
	return completions.NewCompletion(body.Model, turn, finish), err
}

// send starts the session. Every message has the same key, so a session that is there already only returns its turn.
func (c *chatCall) send() (api.Outcome, error) {
	c.message.Actor, c.message.Key = c.actor, "chat"
	outcome, err := c.Client.Send(c.Context(), c.id, c.message)
	if err == nil {
		c.nameSession()
	}
	return outcome, err
}

func (c *chatCall) nameSession() {
	c.w.Header().Set(sessionHeader, c.id)
	c.w.Header().Set("X-Request-Id", c.id) // OpenAI's clients show it with responses and errors
}

func (c *chatCall) finish(turn *protocol.Turn) (_ events.Finish, err error) {
	var log []events.Record
	if turn.Status == events.Failed {
		if log, err = c.Client.Events(c.Context(), c.id); err != nil {
			return "", err
		}
	}
	return completions.Finish(turn, log)
}

// chatError returns any error in OpenAI's form.
func chatError(err error) *completions.ChatError {
	if own, ok := errors.AsType[*completions.ChatError](err); ok {
		return own
	}
	refusal := protocol.Refuse(err).Error
	return completions.NewError(refusal.Code.HTTPStatus(), string(refusal.Code), "%s", refusal.Message)
}
