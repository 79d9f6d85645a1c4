package client

import (
	"bytes"
	"context"
	"net/url"
	"strconv"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

type (
	// Message is a user's message.
	Message = protocol.MessageRequest
	// Turn is where the answer to a message stands. One that failed is no error of the call: see its Status.
	Turn = protocol.Turn
)

func itoa(n uint64) string { return strconv.FormatUint(n, 10) }

func (c *Client) turn(ctx context.Context, id string, call *call) (Turn, error) {
	return c.fetch[Turn](ctx, about(id, call))
}

// about aims a call at a session. It checks the id, since one such as "" or ".." would make it another call.
func about(id string, call *call) *call {
	if call.path = "/sessions/" + url.PathEscape(id) + call.path; call.err == nil {
		call.err = events.CheckSessionID(id)
	}
	return call
}

// Send adds a message to a session, which it creates if need be. It returns once the message is on disk.
func (c *Client) Send(ctx context.Context, id string, m Message, options ...Option) (Turn, error) {
	return c.turn(ctx, id, post("/messages", m, options...))
}

// Ask sends a text, and returns its turn once that has ended or waits for a person.
func (c *Client) Ask(ctx context.Context, id, text string) (Turn, error) {
	return c.Send(ctx, id, Message{Content: text}, Wait())
}

// Turn returns a session's latest turn.
func (c *Client) Turn(ctx context.Context, id string) (Turn, error) {
	return c.turn(ctx, id, get("", nil))
}

// Await returns a turn once it has ended or waits for a person.
func (c *Client) Await(ctx context.Context, turn Turn) (Turn, error) {
	return c.refresh(ctx, turn, Wait())
}

func (c *Client) refresh(ctx context.Context, turn Turn, options ...Option) (Turn, error) {
	return c.turn(ctx, turn.SessionID, get("", url.Values{"message": {itoa(turn.Message)}}, options...))
}

// Cancel ends a session's running turn.
func (c *Client) Cancel(ctx context.Context, id string, options ...Option) (Turn, error) {
	return c.turn(ctx, id, post("/cancel", struct{}{}, options...))
}

// Approve lets the waiting call with that seq run. With 0, it is the only one that waits.
func (c *Client) Approve(ctx context.Context, id string, call uint64, options ...Option) (Turn, error) {
	return c.turn(ctx, id, post("/approve", protocol.VerdictRequest{Call: call}, options...))
}

// Deny refuses a waiting call, as Approve picks it. The model sees the reason.
func (c *Client) Deny(ctx context.Context, id string, call uint64, reason string, options ...Option) (Turn, error) {
	return c.turn(ctx, id, post("/deny", protocol.VerdictRequest{Call: call, Reason: reason}, options...))
}

// Resolve says what became of a call whose outcome is unknown.
func (c *Client) Resolve(ctx context.Context, id string, r protocol.ResolveRequest, options ...Option) (Turn, error) {
	return c.turn(ctx, id, post("/resolve", r, options...))
}

// Feedback rates or corrects a turn.
func (c *Client) Feedback(ctx context.Context, id string, f protocol.FeedbackRequest, options ...Option) (Turn, error) {
	return c.turn(ctx, id, post("/feedback", f, options...))
}

// Fork starts a session from another, and returns the new one's turn. It alone is never repeated, and takes no Key.
func (c *Client) Fork(ctx context.Context, id string, f protocol.ForkRequest, options ...Option) (Turn, error) {
	call := post("/fork", f, options...)
	call.once = true
	call.header.Del("Idempotency-Key") // with it, net/http itself would send the request again
	return c.turn(ctx, id, call)
}

// Replay has the fleet decide a session again, and compare.
func (c *Client) Replay(ctx context.Context, id string) (protocol.ReplayReport, error) {
	return c.fetch[protocol.ReplayReport](ctx, about(id, post("/replay", struct{}{})))
}

// RequestBody returns the exact body that was sent for the model_request with that seq.
func (c *Client) RequestBody(ctx context.Context, id string, seq uint64) ([]byte, error) {
	return c.read(ctx, about(id, get("/requests/"+itoa(seq), nil)))
}

// Events returns a session's log so far.
func (c *Client) Events(ctx context.Context, id string) (log []events.Event, err error) {
	data, err := c.read(ctx, about(id, get("/events", nil)))
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		event, err := events.Decode(bytes.TrimSpace(line))
		if err != nil {
			return log, err
		}
		log = append(log, event)
	}
	return log, nil
}
