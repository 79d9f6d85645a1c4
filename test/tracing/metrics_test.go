package tracing

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/reel/reel/test/harness"
)

// exposition is the text of /metrics.
type exposition string

func scrape(t *testing.T, server *harness.Server) exposition {
	t.Helper()
	body := string(server.Get("/metrics", "Authorization: none").Expect(http.StatusOK).Body)
	if problems, err := promlint.New(strings.NewReader(body)).Lint(); err != nil || len(problems) > 0 {
		t.Fatalf("the metrics are malformed: %v %v", err, problems)
	}
	return exposition(body)
}

func (e exposition) holds(line string) bool { return strings.Contains(string(e), "\n"+line+"\n") }

func (e exposition) has(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if name, _, _ := strings.Cut(line, "{"); !e.holds(line) {
			_, rest, _ := strings.Cut(string(e), "# TYPE "+strings.Fields(name)[0])
			t.Errorf("there is no %s, but: %.400s", line, rest)
		}
	}
}

func await(t *testing.T, server *harness.Server, line string) (e exposition) {
	t.Helper()
	harness.Eventually(t, "the metrics have "+line, func() bool {
		e = scrape(t, server)
		return e.holds(line)
	})
	return e
}

func TestMetricsCountATurnAndTakeNoLabelFromAModelOrCaller(t *testing.T) {
	site := harness.NewSite(t)
	configure(t, site)
	server := site.Serve()
	server.Ask("made-up-session", "call lookup {}\ncall made-up-tool {}")
	server.Get("/v1/made-up-path").Expect(http.StatusNotFound)
	server.Post("/v1/sessions/s/messages", `{"content": "hi", "agent": "made-up-agent"}`)

	metrics := await(t, server, "reel_recorder_lag_commits 0")
	metrics.has(t,
		`reel_steps_total{agent="default"} 2`,
		`reel_turns_total{agent="default",status="completed"} 1`,
		`reel_turn_duration_seconds_count{agent="default"} 1`,
		`reel_commit_duration_seconds_count 5`,
		`reel_calls_total{kind="model",outcome="ok",plugin="model"} 2`,
		`reel_calls_total{kind="tool",outcome="ok",plugin="lookup"} 1`,
		`reel_call_duration_seconds_count{kind="tool",plugin="lookup"} 1`,
		`reel_tokens_total{plugin="model",type="input"} 20`,
		`reel_tokens_total{plugin="model",type="output"} 10`,
		`reel_queue_depth{kind="tool",plugin="lookup"} 0`,
		`reel_damaged_sessions_total{service="kernel"} 0`,
		`reel_damaged_sessions_total{service="recorder"} 0`,
		`reel_http_requests_total{code="200",route="POST /v1/sessions/{id}/messages"} 1`,
		"# TYPE go_goroutines gauge",
	)
	if strings.Contains(string(metrics), "made-up") || metrics.holds("reel_owned_partitions 0") {
		t.Errorf("the metrics have a made-up name, or no partitions:\n%s", metrics)
	}
}

func TestQueueDepthIsWorkThatWaitsForASlotOrAWorker(t *testing.T) {
	t.Parallel() // it mostly waits
	gate := harness.NewGate(t)
	site := harness.NewSite(t, "REEL_NATS="+harness.StartNATS(t).ClientURL())
	site.Configure(harness.NewProvider(t, harness.Obey), harness.With(harness.NewTool(t, "slow", gate.Then("done")), "concurrency: 1, timeout: 2m"))
	tools, server := site.Serve("tool-worker"), site.Serve("kernel", "gateway", "model-worker")
	server.Send("s1", "call slow {}\ncall slow {}\ncall slow {}")
	gate.Await(1)
	await(t, server, `reel_queue_depth{kind="tool",plugin="slow"} 2`).has(t,
		`reel_open_calls{kind="tool",plugin="slow"} 3`, `reel_unserved_calls{kind="tool",plugin="slow"} 0`, "reel_running_sessions 1",
	)
	scrape(t, tools).has(t, "# TYPE reel_build_info gauge")

	tools.Kill()
	await(t, server, `reel_unserved_calls{kind="tool",plugin="slow"} 2`)
}
