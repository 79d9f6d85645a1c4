package cli

import (
	"context"
	"log/slog"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/internal/telemetry/otlp"
)

// startTracing exports the process's spans, if the environment says where to. Call flush once its services have stopped.
func (a *app) startTracing(services []string, logger *slog.Logger) (flush func(), err error) {
	name := "reel"
	if len(services) == 1 {
		name += "-" + services[0]
	}
	stop, err := otlp.Start(name, logger)
	if err != nil {
		return nil, usageError("%v", err)
	}
	return func() { stop(a.impatient) }, nil
}

// traceRun starts the span that a turn of "reel run" continues. Its parent is TRACEPARENT, if that is set.
func traceRun(ctx context.Context, id string) trace.Span {
	ctx = telemetry.Continue(ctx, os.Getenv("TRACEPARENT"))
	_, span := telemetry.Tracer().Start(ctx, "reel run", trace.WithAttributes(attribute.String("gen_ai.conversation.id", id)))
	return span
}
