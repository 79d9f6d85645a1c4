package plugindir

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
)

var errNoRequest = errors.New(`"request" must be the id of a request that is still being served`)

// handlers serves, by method, what a child may ask on behalf of one request.
type handlers map[string]func(ctx context.Context, params jsontext.Value) (any, error)

// handler makes an entry of handlers from a typed function.
func handler[P, R any](serve func(context.Context, P) (R, error)) func(context.Context, jsontext.Value) (any, error) {
	return func(ctx context.Context, raw jsontext.Value) (any, error) {
		var params P
		if err := decode(raw, &params, "params"); err != nil {
			return nil, err
		}
		return serve(ctx, params)
	}
}

// ask makes a request and decodes its answer. What the child asks meanwhile is served here, one at a time,
// so that capability calls keep their order when the request is retried.
func (c *conn) ask(ctx context.Context, method string, params, result any, serve handlers) error {
	encoded, err := json.Marshal(params)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return notRun(err)
	}
	r := c.begin()
	if r == nil {
		return notRun(context.Cause(c.alive))
	}
	if err := c.send(ctx, &message{ID: r.id, Method: method, Params: encoded}); err != nil {
		c.forget(r)
		return notRun(err)
	}
	for {
		select {
		case m, alive := <-r.inbox:
			switch {
			case !alive:
				return &events.Failure{Kind: events.KindPlugin, Retryable: true, Message: context.Cause(c.alive).Error()}
			case m.Method == "":
				return m.outcome(result)
			}
			answer, err := serve.run(ctx, m)
			go c.reply(m, answer, err) // even if ctx has ended, since the child may be waiting
		case <-ctx.Done():
			deadline, _ := ctx.Deadline()
			go c.abandon(r, deadline)
			return ctx.Err()
		}
	}
}

func (h handlers) run(ctx context.Context, m *message) (any, error) {
	if serve := h[m.Method]; serve != nil {
		return serve(ctx, m.Params)
	}
	return nil, fmt.Errorf("there is no method %.80q here%s", m.Method, suggest.Hint(m.Method, slices.Sorted(maps.Keys(h))))
}

// abandon cancels a request. If it is still unanswered at its deadline, the child must show that it is alive.
// A child that serves one request at a time is thus never killed in the middle of one that is within its time.
func (c *conn) abandon(r *request, deadline time.Time) {
	go func() { _ = c.send(c.alive, &message{Method: methodCancel, Request: r.id}) }()
	overdue := time.NewTimer(time.Until(deadline))
	defer overdue.Stop()
	for {
		select {
		case m, alive := <-r.inbox:
			if !alive || m.Method == "" {
				return
			}
			c.refuse(m)
		case <-overdue.C:
			c.forget(r)
			c.probe()
			return
		}
	}
}

// probe kills the child unless it answers something, if only a ping, in time.
func (c *conn) probe() {
	before := c.answers.Load()
	r := c.begin()
	if r == nil {
		return
	}
	c.forget(r) // its answer is only counted
	ctx, cancel := context.WithTimeout(c.alive, c.patience)
	defer cancel()
	_ = c.send(ctx, &message{ID: r.id, Method: methodPing, Params: jsontext.Value("{}")})
	if <-ctx.Done(); c.answers.Load() == before {
		c.kill(errors.New("the plugin stopped answering"))
	}
}

// notRun is the failure of a request that never reached the child.
func notRun(err error) error {
	return &events.Failure{Kind: events.KindPlugin, Retryable: true, NotRun: true, Message: err.Error()}
}

func failureOf(err error) *events.Failure {
	failure := events.Failure{Kind: events.KindInvalidRequest}
	if known, ok := errors.AsType[*events.Failure](err); ok {
		failure = *known
	}
	failure.Message = err.Error()
	return &failure
}
