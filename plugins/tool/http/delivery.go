package httptool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

var errDropped = errors.New("the connection dropped")

// delivery follows one call through net/http, to know whether the server may have seen it.
type delivery struct {
	call               plugin.ToolCall
	connected, written atomic.Bool
}

func (d *delivery) watch(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:      func(httptrace.GotConnInfo) { d.connected.Store(true) },
		WroteHeaders: func() { d.written.Store(true) },
	})
}

func (d *delivery) body() io.ReadCloser { return io.NopCloser(bytes.NewReader(d.call.Arguments)) }

// resend is the request's GetBody. net/http takes Idempotency-Key as leave to send a POST again when
// a reused connection drops, but must ask here first. An unsafe call may move to another connection
// only if it was never written.
func (d *delivery) resend() (io.ReadCloser, error) {
	if !d.call.Idempotent && d.written.Load() {
		return nil, errDropped
	}
	return d.body(), nil
}

// failure classifies an error that left the call without an answer.
func (d *delivery) failure(ctx context.Context, err error) *events.Failure {
	failure := &events.Failure{Kind: events.KindNetwork, Retryable: true, NotRun: !d.written.Load()}
	if ctx.Err() != nil {
		// HTTP/2 returns at once when ctx ends, while its writer may still be at work.
		failure.Kind, failure.NotRun = events.KindTimeout, !d.connected.Load()
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		failure.Kind, failure.Retryable = events.KindCancelled, false
	}
	failure.Message = "no answer: " + err.Error()
	if failure.NotRun {
		failure.Message = "not sent: " + err.Error()
	}
	return failure
}
