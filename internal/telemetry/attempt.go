package telemetry

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

const (
	operationName  attribute.Key = "gen_ai.operation.name"
	conversationID attribute.Key = "gen_ai.conversation.id"
	requestModel   attribute.Key = "gen_ai.request.model"
	// seq is that of the event which a span answers.
	seq attribute.Key = "reel.seq"
)

// Attempt is one attempt at a model request or a tool call.
type Attempt struct {
	protocol.Ref
	protocol.Address
	// Use is the plugin's factory, and Tool the name of the tool if it is a call.
	Use, Tool string
	// Turn is the traceparent of the turn's span.
	Turn string
	// StartedAt defaults to now.
	StartedAt time.Time
}

// Start starts the attempt's span. Finish ends it.
func (a *Attempt) Start(ctx context.Context) (context.Context, trace.Span) {
	operation, name, kind := "execute_tool", a.Tool, trace.SpanKindInternal
	if a.Kind == plugin.KindModel {
		operation, name, kind = "chat", a.Name, trace.SpanKindClient
	}
	ctx, span := Tracer().Start(Continue(ctx, a.Turn), operation+" "+name, trace.WithSpanKind(kind), trace.WithTimestamp(a.StartedAt))
	if !span.IsRecording() {
		return ctx, span
	}
	span.SetAttributes(
		operationName.String(operation), conversationID.String(a.SessionID),
		seq.Int64(int64(a.Seq)), attribute.Int("reel.attempt", a.Attempt), attribute.String("reel.plugin", a.Name),
	)
	if a.Kind == plugin.KindModel {
		span.SetAttributes(provider(a.Use), requestModel.String(name))
	} else {
		span.SetAttributes(attribute.String("gen_ai.tool.name", name), attribute.String("gen_ai.tool.type", "function"))
	}
	return ctx, span
}

// Finish ends an attempt's span with its report, which must hold no secret.
func Finish(span trace.Span, report *protocol.Report) {
	if !span.IsRecording() {
		return
	}
	defer span.End()
	switch {
	case report.Response != nil:
		setResponse(span, report.Response)
	case report.Result != nil:
		captureResult(span, report.Result)
		if report.Result.IsError {
			Fail(span, "tool_error", "")
		}
	case report.Failed != nil:
		failure := report.Failed.Error
		setRequest(span, report.Failed.Request)
		if failure.Status != 0 {
			span.SetAttributes(attribute.Int("http.response.status_code", failure.Status))
		}
		Fail(span, FailureKind(failure.Kind), failure.Message)
	}
}

func setResponse(span trace.Span, response *events.ModelResponse) {
	setRequest(span, response.Request)
	setUsage(span, response.Usage)
	span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(response.Finish)}))
	if response.ID != "" {
		span.SetAttributes(attribute.String("gen_ai.response.id", response.ID))
	}
	if response.Model != "" {
		span.SetAttributes(attribute.String("gen_ai.response.model", response.Model))
	}
	if response.FirstToken > 0 {
		span.SetAttributes(attribute.Float64("gen_ai.response.time_to_first_chunk", time.Duration(response.FirstToken).Seconds()))
	}
	captureOutput(span, response)
}

// setRequest names the span after the provider's name for the model, if the adapter logs that
// as those on pkg/provider do. Otherwise the span keeps the plugin's name.
func setRequest(span trace.Span, sent events.Sent) {
	var params struct {
		Head struct {
			Model string `json:"model"`
		} `json:"head"`
	}
	if json.Unmarshal([]byte(sent.Params), &params) == nil && params.Head.Model != "" {
		span.SetName("chat " + params.Head.Model)
		span.SetAttributes(requestModel.String(params.Head.Model))
	}
}

func setUsage(span trace.Span, usage events.Usage) {
	span.SetAttributes(
		attribute.Int64("gen_ai.usage.input_tokens", usage.Input),
		attribute.Int64("gen_ai.usage.output_tokens", usage.Output),
		attribute.Int64("gen_ai.usage.cache_read.input_tokens", usage.Cached),
	)
}

// provider names a model's factory. Both of OpenAI's formats are one provider.
func provider(use string) attribute.KeyValue {
	return attribute.String("gen_ai.provider.name", cmp.Or(strings.TrimSuffix(use, "-responses"), "unknown"))
}

var failureKinds = []events.FailureKind{
	events.KindAuth, events.KindQuota, events.KindRateLimit, events.KindContextOverflow, events.KindInvalidRequest,
	events.KindOverloaded, events.KindServer, events.KindNetwork, events.KindTimeout, events.KindTooLarge,
	events.KindPlugin, events.KindLost, events.KindUnserved, events.KindCancelled,
}

// FailureKind returns a kind as one of a few values, although a worker can report any text.
func FailureKind(kind events.FailureKind) string {
	if !slices.Contains(failureKinds, kind) {
		return "other"
	}
	return string(kind)
}
