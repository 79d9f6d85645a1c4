// Package otlp exports the process's spans, as the standard OTEL_* variables say.
package otlp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr/funcr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/internal/version"
)

// flushWait is how long an exit waits for a collector.
const flushWait = 2 * time.Second

// Start makes the global tracer provider export, if an endpoint is set. The function that it returns
// sends what is left, and gives up after a short wait or when its context ends.
func Start(service string, logger *slog.Logger) (flush func(context.Context), err error) {
	if _, endpoint := setting("ENDPOINT"); endpoint == "" || is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
		return func(context.Context) {}, nil
	}
	warn := func(err error) { logger.Warn("tracing failed", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	// The SDK quotes the settings that it cannot parse, and headers hold keys, so those details are left out.
	otel.SetLogger(funcr.New(
		func(_, problem string) { logger.Warn("a tracing setting is ignored", "problem", problem) },
		funcr.Options{RenderArgsHook: func([]any) []any { return nil }},
	))
	exporter, err := newExporter()
	if err != nil {
		return nil, err
	}
	process, err := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", service), attribute.String("service.version", version.String())),
		resource.WithTelemetrySDK(), resource.WithHost(), resource.WithProcessPID(), resource.WithFromEnv(),
	)
	if err != nil {
		warn(err) // the rest of the resource stands
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithResource(process), sdktrace.WithIDGenerator(ids{}),
		sdktrace.WithSpanProcessor(rooting{sdktrace.NewBatchSpanProcessor(exporter, batching()...)}),
	)
	otel.SetTracerProvider(provider)
	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, flushWait)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			logger.Warn("the collector did not take the last spans", "error", err)
		}
	}, nil
}

func is(variable, value string) bool {
	return strings.EqualFold(strings.TrimSpace(os.Getenv(variable)), value)
}

// setting returns the variable in force for one of the exporter's settings, and its value.
func setting(name string) (variable, value string) {
	for _, prefix := range []string{"OTEL_EXPORTER_OTLP_TRACES_", "OTEL_EXPORTER_OTLP_"} {
		if value := strings.TrimSpace(os.Getenv(prefix + name)); value != "" {
			return prefix + name, value
		}
	}
	return "", ""
}

// newExporter checks the two settings that the exporters would quietly replace with a default. They read the others.
func newExporter() (sdktrace.SpanExporter, error) {
	variable, endpoint := setting("ENDPOINT")
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s must be an http or https URL, such as http://localhost:4318", variable)
	}
	switch variable, protocol := setting("PROTOCOL"); cmp.Or(protocol, "http/protobuf") {
	case "http/protobuf", "http/json":
		return otlptracehttp.New(context.Background())
	case "grpc":
		return otlptracegrpc.New(context.Background())
	default:
		return nil, fmt.Errorf("%s is %.40q, which is not one of http/protobuf, http/json and grpc", variable, protocol)
	}
}

// batching keeps a batch of spans with content below the 4 MiB that collectors take by default.
func batching() []sdktrace.BatchSpanProcessorOption {
	if !telemetry.CapturesContent() || os.Getenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") != "" {
		return nil
	}
	return []sdktrace.BatchSpanProcessorOption{sdktrace.WithMaxExportBatchSize(24)}
}

// ids makes random ids, except for a turn's span.
type ids struct{}

func (g ids) NewIDs(ctx context.Context) (id trace.TraceID, _ trace.SpanID) {
	rand.Read(id[:])
	return id, g.NewSpanID(ctx, id)
}

func (ids) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	id, pinned := telemetry.PinnedSpanID(ctx)
	if !pinned {
		rand.Read(id[:])
	}
	return id
}

// rooting makes a root of a span that is its own parent, as telemetry.Turn.Emit asks.
type rooting struct{ sdktrace.SpanProcessor }

func (r rooting) OnEnd(span sdktrace.ReadOnlySpan) {
	if span.Parent().SpanID() == span.SpanContext().SpanID() {
		span = root{span}
	}
	r.SpanProcessor.OnEnd(span)
}

type root struct{ sdktrace.ReadOnlySpan }

func (root) Parent() trace.SpanContext { return trace.SpanContext{} }
