package kernel

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func TestATurnThatStartsAndEndsInOneCommitHasItsSpan(t *testing.T) {
	const traceID = "0123456789abcdef0123456789abcdef"
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())

	k, e := observedKernel()
	observed := k.observe(e)
	observed.committed([]events.Event{
		{Seq: 3, TraceID: traceID, Payload: &events.UserMessage{}},
		{Seq: 4, Cause: 3, Payload: &events.TurnStart{}},
		{Seq: 5, Payload: &events.TurnEnd{Status: events.Failed}},
	})
	for _, span := range spans.Ended() {
		if span.Name() == "invoke_agent support" && span.SpanContext().TraceID().String() == traceID && span.Status().Description == "turn_failed" {
			return
		}
	}
	t.Errorf("the turn is not among the %d spans", len(spans.Ended()))
}

// BenchmarkObserve is what metrics add to a commit that takes a model's response and makes the next request.
func BenchmarkObserve(b *testing.B) {
	k, e := observedKernel()
	e.State.Turn = &session.Turn{Definition: e.State.Defined}
	e.watches[5] = &watch{Kind: plugin.KindModel, Name: "model"}
	batch := []events.Event{
		{Cause: 5, Payload: &events.ModelResponse{StartedAt: time.Now(), EndedAt: time.Now()}},
		{Payload: &events.ModelRequest{}},
	}
	b.ReportAllocs()
	for b.Loop() {
		observed := k.observe(e)
		observed.committed(batch)
	}
}

func observedKernel() (*Kernel, *entry) {
	e := &entry{id: "s1", Snapshot: &snapshot.Snapshot{}, watches: map[uint64]*watch{}}
	e.State.Defined = &session.Definition{Agent: &events.Agent{Name: "support"}}
	return &Kernel{meters: newMeters(prometheus.NewRegistry())}, e
}
