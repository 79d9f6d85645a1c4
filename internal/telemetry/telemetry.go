// Package telemetry makes reel's spans, in OpenTelemetry's GenAI vocabulary. docs/observability.md is its reference.
//
// It uses only the global tracer provider, so that a team's worker links no exporter that it did not choose.
// Package otlp sets that provider up for reel's own processes.
package telemetry

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Tracer returns the tracer of all of reel's spans.
func Tracer() trace.Tracer { return otel.Tracer("github.com/reel/reel") }

// carrier holds a traceparent and nothing else, which is all that the log keeps.
type carrier struct{ traceparent string }

const traceparentKey = "traceparent"

func (c *carrier) Keys() []string { return []string{traceparentKey} }

func (c *carrier) Get(key string) string {
	if key != traceparentKey {
		return ""
	}
	return c.traceparent
}

func (c *carrier) Set(key, value string) {
	if key == traceparentKey {
		c.traceparent = value
	}
}

// Continue returns a context whose spans are children of a W3C traceparent. One that is empty or malformed changes nothing.
func Continue(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, &carrier{traceparent})
}

// Traceparent returns the W3C traceparent of the span in ctx, or "".
func Traceparent(ctx context.Context) string {
	var c carrier
	propagation.TraceContext{}.Inject(ctx, &c)
	return c.traceparent
}

// Fail marks a span as failed. A message may quote the conversation, so it is kept only if content is captured.
func Fail(span trace.Span, kind, message string) {
	if message == "" || !CapturesContent() {
		message = kind
	}
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, cut(message))
}
