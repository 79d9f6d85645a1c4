package mcp

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// delivery is what the transports saw of one request. It travels through the SDK in the context.
type delivery struct {
	// outstanding counts the messages that left and were not turned away.
	outstanding atomic.Int32
	// refusal is the HTTP answer, if that was an error.
	refusal atomic.Pointer[refusal]
}

type refusal struct {
	status int
	wait   time.Duration
	// forgotten says that the server no longer knows the session.
	forgotten bool
}

type deliveryKey struct{}

func follow(ctx context.Context) (context.Context, *delivery) {
	d := &delivery{}
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// deliveryOf returns a delivery that nobody reads if the request is not being followed.
func deliveryOf(ctx context.Context) *delivery {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok {
		return d
	}
	return &delivery{}
}

func (d *delivery) answered(response *http.Response, inSession bool) {
	status := response.StatusCode
	// These statuses come from in front of the tool: the request never reached it.
	switch status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect, http.StatusBadRequest, http.StatusUnauthorized,
		http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge,
		http.StatusTooManyRequests:
		d.outstanding.Add(-1)
	}
	if status >= 400 {
		// The protocol says 404 for a lost session, and many servers say 400.
		forgotten := inSession && (status == http.StatusNotFound || status == http.StatusBadRequest)
		d.refusal.Store(&refusal{status, provider.RetryAfter(response.Header, time.Now()), forgotten})
	}
}

func (d *delivery) notRun() bool { return d.outstanding.Load() == 0 }

// refused returns the server's refusal of the request itself, which it would give on any link, or nil.
func (d *delivery) refused() *refusal {
	if r := d.refusal.Load(); r != nil && !r.forgotten {
		return r
	}
	return nil
}

// broke reports whether err means that the request's link is of no more use.
func (d *delivery) broke(err error) bool {
	if r := d.refusal.Load(); r != nil && r.forgotten {
		return true
	}
	_, exited := errors.AsType[*exitError](err)
	return exited || errors.Is(err, sdk.ErrConnectionClosed)
}

// failure classifies an error that left a call without an answer.
func (d *delivery) failure(ctx context.Context, err error) *events.Failure {
	failure := &events.Failure{Kind: events.KindNetwork, Message: err.Error(), Retryable: true, NotRun: d.notRun()}
	switch r := d.refused(); {
	case errors.Is(ctx.Err(), context.Canceled):
		failure.Kind, failure.Retryable = events.KindCancelled, false
	case ctx.Err() != nil:
		failure.Kind = events.KindTimeout
	case errors.Is(err, errLongLine):
		failure.Kind, failure.Retryable = events.KindTooLarge, false
	case r != nil:
		failure.Status, failure.RetryAfter = r.status, events.Duration(r.wait)
		failure.Kind, failure.Retryable = classify(r.status)
	}
	return failure
}

func classify(status int) (kind events.FailureKind, retryable bool) {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return events.KindAuth, false
	case status == http.StatusTooManyRequests:
		return events.KindRateLimit, true
	case status == http.StatusRequestTimeout || status >= 500:
		return events.KindServer, true
	}
	return events.KindInvalidRequest, false
}
