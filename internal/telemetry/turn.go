package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/pkg/events"
)

// Turn is a turn that has ended.
type Turn struct {
	SessionID string
	// Message is the seq of the user message that it answered.
	Message uint64
	Agent   *events.Agent
	// Traceparent names the turn's own span, and Caller its parent if it has one.
	Traceparent, Caller string
	StartedAt, EndedAt  time.Time
	End                 *events.TurnEnd
	// Failure is the model's, if that is what ended the turn.
	Failure *events.Failure
}

type pinKey struct{}

// PinnedSpanID returns the id that a span started in ctx must have, if it must have one.
func PinnedSpanID(ctx context.Context) (trace.SpanID, bool) {
	id, ok := ctx.Value(pinKey{}).(trace.SpanID)
	return id, ok
}

// Emit makes the turn's span, after the fact. A turn may outlive the kernel that started it, so no process
// could hold its span open; its children name it by an id that follows from the log.
//
// With no caller, the span is started as its own child. It then has the turn's trace id and
// is sampled just as its children were. Package otlp exports such a span as a root.
func (t *Turn) Emit() {
	own := Continue(context.Background(), t.Traceparent)
	ctx := context.WithValue(Continue(own, t.Caller), pinKey{}, trace.SpanContextFromContext(own).SpanID())
	_, span := Tracer().Start(ctx, "invoke_agent "+t.Agent.Name, trace.WithTimestamp(t.StartedAt))
	if !span.IsRecording() {
		return
	}
	defer span.End(trace.WithTimestamp(t.EndedAt))
	span.SetAttributes(
		operationName.String("invoke_agent"), conversationID.String(t.SessionID), provider(t.Agent.Model.Use),
		attribute.String("gen_ai.agent.name", t.Agent.Name),
		seq.Int64(int64(t.Message)), attribute.String("reel.turn.status", string(t.End.Status)),
	)
	setUsage(span, t.End.Usage)
	if t.End.Status != events.Failed {
		return
	}
	kind := "turn_failed"
	if t.Failure != nil {
		kind = FailureKind(t.Failure.Kind)
	}
	Fail(span, kind, t.End.Error)
}
