package tracing

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

const jaegerConfig = `
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
  telemetry: {metrics: {level: none}}
extensions:
  jaeger_storage: {backends: {memory: {memory: {max_traces: 100}}}}
  jaeger_query: {storage: {traces: memory}, http: {endpoint: %q}, grpc: {endpoint: %q}}
receivers:
  otlp: {protocols: {http: {endpoint: %q}, grpc: {endpoint: %q}}}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
`

type jaeger struct {
	harness.API
	httpEndpoint, grpcEndpoint string
}

func startJaeger(t *testing.T) jaeger {
	program := testenv.Program(t, "jaeger") // .ci/install-jaeger builds it
	addresses := harness.FreeAddresses(t, 4)
	// Jaeger traces its own queries, by default to a fixed port.
	site := harness.NewSite(t, "OTEL_TRACES_SAMPLER=always_off", "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+addresses[3])
	site.Write("jaeger.yaml", fmt.Sprintf(jaegerConfig, addresses[0], addresses[1], addresses[2], addresses[3]))
	site.StartCommand(exec.Command(program, "--config", "jaeger.yaml")).AwaitLog("Everything is ready", 1)
	return jaeger{harness.NewAPI(t, "http://"+addresses[0]), "http://" + addresses[2], "http://" + addresses[3]}
}

// trace returns a trace as Jaeger's pages get it, and the warnings that they would show.
func (j jaeger) trace(id string) (all spans, warnings []string) {
	var answer struct {
		Data []struct {
			Spans []struct {
				ID         string `json:"spanID"`
				Name       string `json:"operationName"`
				Start      uint64 `json:"startTime"`
				Process    string `json:"processID"`
				References []struct {
					ID string `json:"spanID"`
				} `json:"references"`
				Warnings []string `json:"warnings"`
			} `json:"spans"`
			Processes map[string]struct {
				Service string `json:"serviceName"`
			} `json:"processes"`
		} `json:"data"`
	}
	j.Get("/api/traces/" + id).Expect(http.StatusOK).Decode(&answer)
	for _, s := range answer.Data[0].Spans {
		found := span{trace: id, id: s.ID, name: s.Name, start: s.Start, service: answer.Data[0].Processes[s.Process].Service}
		if len(s.References) > 0 {
			found.parent = s.References[0].ID
		}
		all, warnings = append(all, found), append(warnings, s.Warnings...)
	}
	return all, warnings
}

func TestJaegerShowsOneTraceAcrossProcesses(t *testing.T) {
	j := startJaeger(t)
	site := harness.NewSite(t, "REEL_NATS="+harness.StartNATS(t).ClientURL())
	configure(t, site)
	base := site.Env
	start := func(service, protocol, endpoint string) *harness.Server {
		site.Env = slices.Concat(base, []string{"OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol, "OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint})
		return site.Serve(service)
	}
	fleet := []*harness.Server{
		start("kernel", "grpc", j.grpcEndpoint), start("model-worker", "http/protobuf", j.httpEndpoint),
		start("tool-worker", "http/json", j.httpEndpoint), start("gateway", "grpc", j.grpcEndpoint),
	}
	gateway := fleet[len(fleet)-1]
	gateway.Ask("own", "call lookup {}")
	gateway.Ask("continued", "call lookup {}", "Traceparent: "+caller)
	own := gateway.Events("own")[0].TraceID
	for _, server := range slices.Backward(fleet) {
		server.Stop()
	}

	for id, parent := range map[string]string{own: "", callerTrace: callerSpan} {
		all, warnings := j.trace(id)
		all.expect(t, id, parent,
			messageSpan+" [reel-gateway]",
			". invoke_agent default [reel-kernel]",
			". . chat mock [reel-model-worker]",
			". . execute_tool lookup [reel-tool-worker]",
			". . chat mock [reel-model-worker]",
		)
		if parent == "" && len(warnings) > 0 { // Jaeger rightly misses the test's own span in the other
			t.Errorf("Jaeger warns: %q", warnings)
		}
	}
}
