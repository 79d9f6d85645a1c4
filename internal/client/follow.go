package client

import (
	"context"
	"encoding/json/v2"
	"errors"
	"iter"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Update is one thing that a follower learns. At most one field is set; with none, nothing has happened for a while.
type Update struct {
	Event *events.Record
	// Delta continues the text of the open model request. Deltas are a prefix of the response, with no gaps.
	Delta *protocol.Delta
	// Retract is the seq of a model request whose deltas so far are void, because it is being run again.
	Retract uint64
}

// Follower watches one session. Events always come from the log, so it misses none.
type Follower struct {
	// Midway also passes on the rest of a response whose start was missed. The first of those deltas has an Index above 0.
	Midway bool

	client *Client
	id     string
	inbox  chan *nats.Msg
	subs   []*nats.Subscription
	at     sessionlog.Position

	// open is the model request in flight, shown the last delta taken for it, and passed how many were passed on.
	open   protocol.Ref
	shown  *protocol.Delta
	passed int
	// streaming says that a delta was taken since the last poll.
	streaming bool
}

// backlog is how many deltas may wait for a slow reader. Past that, it gets the rest of the text with the response.
const backlog = 1024

// Follow starts to watch a session, which need not exist yet.
func (c *Client) Follow(id string) (*Follower, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	f := &Follower{client: c, id: id, inbox: make(chan *nats.Msg, backlog)}
	for _, subject := range []string{api.Commits(id), protocol.Everyone.Delta(id)} {
		sub, err := c.Bus.Conn.ChanSubscribe(subject, f.inbox) // one channel keeps the two in order
		if err != nil {
			f.Close()
			return nil, err
		}
		f.subs = append(f.subs, sub)
	}
	return f, nil
}

// Close stops watching.
func (f *Follower) Close() {
	for _, sub := range f.subs {
		_ = sub.Unsubscribe()
	}
}

// Updates yields the session's events from its start, then live ones with their deltas, until the log proves
// damaged or ctx ends. Before it ends for ctx it reads the log once more, so nothing committed by then is missed.
func (f *Follower) Updates(ctx context.Context) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		poll, done, over := time.Tick(pollEvery), ctx.Done(), error(nil)
		reading := context.WithoutCancel(ctx)
		for updates, err := f.read(reading, nil); ; {
			for _, update := range updates {
				if !yield(update, nil) {
					return
				}
			}
			if _, damaged := errors.AsType[*events.CorruptError](err); damaged || over != nil {
				yield(Update{}, errors.Join(over, err))
				return
			}
			select {
			case msg := <-f.inbox:
				updates, err = f.receive(reading, msg, nil)
				for waiting := len(f.inbox); waiting > 0 && err == nil; waiting-- {
					updates, err = f.receive(reading, <-f.inbox, updates)
				}
			case <-poll:
				if updates, err = nil, nil; !f.streaming { // a lost notice can wait for the reply's end
					updates, err = f.read(reading, nil)
				}
				updates, f.streaming = append(updates, Update{}), false
			case <-done:
				updates, err = f.read(reading, nil)
				over = ctx.Err()
			}
		}
	}
}

// read appends the new events to updates.
func (f *Follower) read(ctx context.Context, updates []Update) ([]Update, error) {
	records, err := f.client.Log.Read(ctx, f.id, &f.at)
	for i := range records {
		switch e := &records[i]; p := e.Payload.(type) {
		case *events.ModelRequest:
			f.open, f.shown = protocol.Ref{SessionID: f.id, Seq: e.Seq, Attempt: 1}, nil
		case *events.Retry:
			if e.Cause == f.open.Seq {
				f.open.Attempt, updates = p.Attempt, f.retract(updates)
			}
		case *events.ModelResponse, *events.ModelError:
			f.open = protocol.Ref{}
		}
		updates = append(updates, Update{Event: &records[i]})
	}
	return updates, err
}

// receive appends what a message means to updates.
func (f *Follower) receive(ctx context.Context, msg *nats.Msg, updates []Update) (_ []Update, err error) {
	var delta protocol.Delta
	if json.Unmarshal(msg.Data, &delta) != nil { // the notice of a commit
		return f.read(ctx, updates)
	}
	if delta.Index == 0 && delta.Ref != f.open { // it may have overtaken the notice of its request
		updates, err = f.read(ctx, updates)
	}
	switch {
	case delta.Ref != f.open:
		return updates, err
	case delta.Index == 0:
		updates, f.passed = f.retract(updates), 0
	case f.shown == nil && f.Midway:
		f.passed = 1
	case f.shown == nil || f.shown.Nonce != delta.Nonce || f.shown.Index+1 != delta.Index:
		return updates, err // some were missed: the response will bring the rest
	}
	f.shown, f.streaming = &delta, true
	return f.pass(updates, delta), err
}

// pass joins a delta to the one before it, if that is still to be yielded. So a follower that is behind catches up in fewer writes.
func (f *Follower) pass(updates []Update, delta protocol.Delta) []Update {
	if n := len(updates); n > 0 && updates[n-1].Delta != nil && updates[n-1].Delta.Join(delta.Delta) {
		return updates
	}
	delta.Index = f.passed
	f.passed++
	return append(updates, Update{Delta: &delta})
}

func (f *Follower) retract(updates []Update) []Update {
	if f.shown != nil {
		updates, f.shown = append(updates, Update{Retract: f.open.Seq}), nil
	}
	return updates
}
