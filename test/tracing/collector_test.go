// Package tracing tests the traces and metrics of real reel processes.
package tracing

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type span struct {
	trace, id, parent string
	service, name     string
	start, end        uint64
	failed            bool
	// attributes has each value as text.
	attributes map[string]string
}

type spans []span

// tree draws the spans below a parent, a line each. It fails the test unless they are all there, and in that trace.
func (all spans) tree(t *testing.T, trace, parent string) string {
	t.Helper()
	var lines []string
	var draw func(parent, indent string)
	draw = func(parent, indent string) {
		for _, s := range all.sorted() {
			if s.trace == trace && s.parent == parent {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s%s [%s] %s", indent, s.name, s.service, s.attributes["error.type"])))
				draw(s.id, indent+". ")
			}
		}
	}
	if draw(parent, ""); len(lines) != len(all) {
		t.Fatalf("only %d spans are connected, of %+v", len(lines), all)
	}
	return strings.Join(lines, "\n")
}

func (all spans) expect(t *testing.T, trace, parent string, lines ...string) {
	t.Helper()
	if got, want := all.tree(t, trace, parent), strings.Join(lines, "\n"); got != want {
		t.Fatalf("the trace is\n%s\nwant\n%s", got, want)
	}
}

func (all spans) sorted() spans {
	return slices.SortedFunc(slices.Values(all), func(a, b span) int { return int(int64(a.start - b.start)) })
}

// named returns the first span with that name.
func (all spans) named(t *testing.T, name string) span {
	t.Helper()
	for _, s := range all.sorted() {
		if s.name == name {
			return s
		}
	}
	t.Fatalf("there is no span %q in %+v", name, all)
	return span{}
}

func (s span) has(t *testing.T, want map[string]string) {
	t.Helper()
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if s.attributes[key] != want[key] {
			t.Errorf("%s has %s = %q, want %q", s.name, key, s.attributes[key], want[key])
		}
	}
}

// collector receives OTLP.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	// env points reel at it.
	env []string

	mu    sync.Mutex
	spans spans
	// text is everything that it was sent.
	text string
}

func newCollector(t *testing.T, protocol string) *collector {
	c := &collector{}
	serve := c.serveHTTP
	if protocol == "grpc" {
		serve = c.serveGRPC
	}
	c.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + serve(t), "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol}
	return c
}

func (c *collector) serveHTTP(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collectorpb.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &request); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("the collector cannot read a request to %s: %v", r.URL, err)
		}
		_, _ = c.Export(r.Context(), &request)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (c *collector) serveGRPC(t *testing.T) string {
	listener, server := listen(t), grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += request.String()
	for _, process := range request.ResourceSpans {
		for _, scope := range process.ScopeSpans {
			for _, s := range scope.Spans {
				c.spans = append(c.spans, span{
					trace: hex.EncodeToString(s.TraceId), id: hex.EncodeToString(s.SpanId), parent: hex.EncodeToString(s.ParentSpanId),
					service: texts(process.Resource.Attributes)["service.name"], name: s.Name, attributes: texts(s.Attributes),
					start: s.StartTimeUnixNano, end: s.EndTimeUnixNano, failed: s.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR,
				})
			}
		}
	}
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func texts(attributes []*commonpb.KeyValue) map[string]string {
	found := map[string]string{}
	for _, a := range attributes {
		found[a.Key] = a.Value.GetStringValue()
		if number, ok := a.Value.Value.(*commonpb.AnyValue_IntValue); ok {
			found[a.Key] = strconv.FormatInt(number.IntValue, 10)
		}
	}
	return found
}

func (c *collector) received() (spans, string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans), c.text
}

// site returns a site whose processes send to the collector.
func (c *collector) site(t *testing.T, env ...string) *harness.Site {
	return harness.NewSite(t, slices.Concat(c.env, env)...)
}
