package client

import (
	"context"
	"encoding/json/v2"
	"iter"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Update is one piece of news about a session.
type Update struct {
	// Event is the next event of the log. Each comes once, in order.
	Event *events.Event
	// Text and Reasoning continue the model's response. Its pieces add up to the whole, even if some were lost on the way.
	Text, Reasoning string
	// Retract voids the pieces since the last model_request, because the model is being asked again.
	Retract bool
	// Turn is set in the last update of Chat.
	Turn *Turn
}

// Stream yields what follows the event with the seq after, and then what happens, until ctx ends or the loop does.
// The session need not exist yet. A lost connection is resumed, on whichever gateway answers.
func (c *Client) Stream(ctx context.Context, id string, after uint64) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		for update, err := range c.updates(ctx, id, after) {
			if (err != nil || update != Update{}) && !yield(update, err) {
				return
			}
		}
	}
}

// updates is Stream with the signs of life, as empty updates. The first says that nothing more can be missed.
func (c *Client) updates(ctx context.Context, id string, after uint64) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		call := about(id, get("/events", nil))
		call.header.Set("Last-Event-ID", itoa(after))
		var open response
		for message, err := range c.listen(ctx, call) {
			var updates []Update
			if err == nil {
				updates, err = open.take(message)
			}
			if err != nil {
				yield(Update{}, err)
				return
			}
			for _, update := range updates {
				if !yield(update, nil) {
					return
				}
			}
		}
	}
}

// response is what has been yielded of the open model request's answer.
type response struct {
	text, reasoning strings.Builder
	// aside is the latest request that was a plugin's question, whose answer is not for the user.
	aside uint64
}

func (r *response) take(m message) ([]Update, error) {
	switch {
	case m.data == nil:
		return []Update{{}}, nil
	case m.name == "retract":
		return r.retract(), nil
	case m.name == "delta":
		var delta protocol.Delta
		err := json.Unmarshal(m.data, &delta)
		r.text.WriteString(delta.Text)
		r.reasoning.WriteString(delta.Reasoning)
		return []Update{{Text: delta.Text, Reasoning: delta.Reasoning}}, err
	case m.name != "": // from a later version
		return nil, nil
	}
	e, err := events.Decode(m.data)
	var updates []Update
	switch p := e.Payload.(type) {
	case *events.ModelRequest:
		if *r = (response{}); p.Question != nil {
			r.aside = e.Seq
		}
	case *events.ModelError:
		if p.Error.Kind != events.KindCancelled { // what a cancelled turn had said stays its reply
			updates = r.retract()
		}
	case *events.ModelResponse:
		if e.Cause != r.aside {
			updates = r.complete(p)
		}
	}
	return append(updates, Update{Event: &e}), err
}

func (r *response) retract() []Update {
	if r.text.Len()+r.reasoning.Len() == 0 {
		return nil
	}
	*r = response{}
	return []Update{{Retract: true}}
}

// complete returns what the pieces so far lack of the whole.
func (r *response) complete(whole *events.ModelResponse) (updates []Update) {
	if !strings.HasPrefix(whole.Text, r.text.String()) || !strings.HasPrefix(whole.Reasoning, r.reasoning.String()) {
		updates = r.retract()
	}
	if rest := (Update{Text: whole.Text[r.text.Len():], Reasoning: whole.Reasoning[r.reasoning.Len():]}); rest != (Update{}) {
		updates = append(updates, rest)
	}
	*r = response{}
	return updates
}

// Chat sends a message and yields the updates of its turn. The last has the Turn, once that has ended or waits for a person.
// Leaving the loop early does not cancel the turn.
func (c *Client) Chat(ctx context.Context, id string, m Message, options ...Option) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		if err := c.chat(ctx, id, m, options, func(u Update) bool { return yield(u, nil) }); err != nil {
			yield(Update{}, err)
		}
	}
}

func (c *Client) chat(ctx context.Context, id string, m Message, options []Option, yield func(Update) bool) error {
	latest, err := c.Turn(ctx, id)
	if err != nil && !protocol.Is(err, protocol.CodeNotFound) {
		return err
	}
	var turn Turn
	var mine, held bool
	for update, err := range c.updates(ctx, id, latest.Message) {
		if err == nil && turn.Status == "" { // only now, so that the first token is not missed
			turn, err = c.Send(ctx, id, m, options...)
			held = turn.Status == events.Waiting
		}
		if err == nil && turn.Message < latest.Message { // a repeated key names a turn from before the stream's start
			if turn, err = c.Await(ctx, turn); err == nil {
				yield(Update{Turn: &turn})
			}
			return err
		}
		if err != nil {
			return err
		}
		var kind events.Type
		atRest := update == Update{}
		if e := update.Event; e != nil {
			kind, atRest = e.Type(), !e.More
			mine = mine || e.Cause == turn.Message && (kind == events.TypeTurnStart || kind == events.TypeSteer)
		}
		if mine && update != (Update{}) && !yield(update) {
			return nil
		}
		held = held || kind == events.TypeApprovalRequested
		if ended := mine && kind == events.TypeTurnEnd || kind == events.TypeSessionErased; ended || held && atRest {
			now, err := c.refresh(ctx, turn)
			if err != nil {
				return err
			}
			if ended || now.Status == events.Waiting {
				yield(Update{Turn: &now})
				return nil
			}
		}
	}
	return nil
}
