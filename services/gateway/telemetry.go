package gateway

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/pkg/events"
)

// traced runs an endpoint in a server span, which continues the caller's trace or starts one.
// Whether that span is sampled is logged with the message, and holds for the whole turn.
func (e endpoint) traced() endpoint {
	serve := e.serve
	e.serve = func(r *request) error {
		ctx := telemetry.Continue(r.Context(), r.Header.Get(traceParam.Name))
		ctx, span := telemetry.Tracer().Start(ctx, r.Pattern, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		response, inSpan := &telemetry.StatusWriter{ResponseWriter: r.w}, *r
		inSpan.Request, inSpan.w = r.WithContext(ctx), response
		err := serve(&inSpan)
		if !span.IsRecording() {
			return err
		}
		status := response.Status()
		if err != nil {
			status = statusOf(err)
		}
		method, route, _ := strings.Cut(r.Pattern, " ")
		span.SetAttributes(
			attribute.String("http.request.method", method), attribute.String("http.route", route),
			attribute.Int("http.response.status_code", status),
		)
		if id := cmp.Or(r.session(), r.w.Header().Get(sessionHeader)); events.CheckSessionID(id) == nil {
			span.SetAttributes(attribute.String("gen_ai.conversation.id", id))
		}
		if status >= http.StatusInternalServerError {
			telemetry.Fail(span, strconv.Itoa(status), "")
		}
		return err
	}
	return e
}
