package worker

import (
	"context"

	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// TraceModel starts the span of an attempt at a model, on the global tracer provider. It ends with the job's report.
func (j *Job) TraceModel(ctx context.Context, seen events.Context) context.Context {
	ctx = j.startSpan(ctx, "")
	telemetry.CaptureInput(j.span, seen, j.Redact)
	return ctx
}

// traceTool is TraceModel for a tool. The call passes the span on or, if this process does not trace, the turn's.
func (j *Job) traceTool(ctx context.Context, call *plugin.ToolCall) context.Context {
	ctx = j.startSpan(ctx, call.Tool)
	telemetry.CaptureArguments(j.span, call.Arguments, j.Redact)
	call.Traceparent = telemetry.Traceparent(ctx)
	return ctx
}

func (j *Job) startSpan(ctx context.Context, tool string) context.Context {
	attempt := telemetry.Attempt{Ref: j.Ref, Address: j.worker.service.Address, Use: j.worker.offer.Use, Tool: tool, Turn: j.Traceparent}
	ctx, j.span = attempt.Start(ctx)
	return ctx
}

func (j *Job) endSpan(report *protocol.Report) {
	if j.span != nil && report != nil {
		telemetry.Finish(j.span, report)
	}
}
