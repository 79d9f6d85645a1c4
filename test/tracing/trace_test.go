package tracing

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/test/harness"
)

const (
	callerTrace, callerSpan = "0123456789abcdef0123456789abcdef", "00000000000000a1"
	caller                  = "00-" + callerTrace + "-" + callerSpan + "-01"
	messageSpan             = "POST /v1/sessions/{id}/messages"
)

// configure gives the site an obedient model and the tool lookup.
func configure(t *testing.T, site *harness.Site) *harness.Tool {
	tool := harness.NewTool(t, "lookup", harness.Returns("parcel in Oslo"))
	site.Configure(harness.NewProvider(t, harness.Obey), tool)
	return tool
}

func TestRunIsOneTraceAndIsFlushedAtExit(t *testing.T) {
	for _, protocol := range []string{"", "grpc"} {
		t.Run("protocol="+protocol, func(t *testing.T) {
			c := newCollector(t, protocol)
			site := c.site(t, "TRACEPARENT="+caller, "OTEL_BSP_SCHEDULE_DELAY=3600000")
			tool := configure(t, site)
			site.Run("run", "--session", "s1", `call lookup {"who": "Ingrid"}`).Expect(0)

			all, text := c.received()
			all.expect(t, callerTrace, callerSpan,
				"reel run [reel]",
				". invoke_agent default [reel]",
				". . chat mock [reel]",
				". . execute_tool lookup [reel]",
				". . chat mock [reel]",
			)
			turn, call := all.named(t, "invoke_agent default"), all.named(t, "execute_tool lookup")
			turn.has(t, map[string]string{
				"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "default", "gen_ai.conversation.id": "s1",
				"gen_ai.usage.input_tokens": "20", "gen_ai.usage.output_tokens": "10", "reel.turn.status": "completed",
			})
			all.named(t, "chat mock").has(t, map[string]string{
				"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "mock",
				"gen_ai.usage.input_tokens": "10", "reel.plugin": "model",
			})
			call.has(t, map[string]string{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"})
			if call.start < turn.start || call.end > turn.end {
				t.Errorf("the turn %+v does not enclose its call %+v", turn, call)
			}
			if got, want := tool.Arrivals()[0].Header.Get("Traceparent"), "00-"+callerTrace+"-"+call.id+"-01"; got != want {
				t.Errorf("the tool got traceparent %q, want %q", got, want)
			}
			if strings.Contains(text, "Ingrid") || strings.Contains(text, "Oslo") {
				t.Errorf("content was exported: %s", text)
			}
			for _, e := range site.Events("s1") {
				if e.TraceID != callerTrace {
					t.Errorf("event %d has trace_id %s", e.Seq, e.TraceID)
				}
			}
		})
	}
}

func TestEachAttemptHasASpanAndErrorsKeepTheirTextToThemselves(t *testing.T) {
	c := newCollector(t, "")
	site := c.site(t)
	site.Configure(harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		status := []int{http.StatusInternalServerError, http.StatusBadRequest}[r.Number-1]
		return harness.Reply{Instead: &harness.Answer{Status: status, Body: `{"error": {"message": "cannot say Ingrid"}}`}}
	}))
	site.Run("run", "--session", "s1", "hello").Expect(1)

	all, text := c.received()
	all.expect(t, site.Events("s1")[0].TraceID, "",
		"reel run [reel]",
		". invoke_agent default [reel] invalid_request",
		". . chat mock [reel] server",
		". . chat mock [reel] invalid_request",
	)
	if !all.named(t, "chat mock").failed || !all.named(t, "invoke_agent default").failed || strings.Contains(text, "Ingrid") {
		t.Errorf("want an error status without the provider's words: %s", text)
	}
}

func TestContentIsCapturedOnRequestButSecretsAreNot(t *testing.T) {
	const secret = "shop-token-0123456789"
	c := newCollector(t, "")
	site := c.site(t, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true", "SHOP_TOKEN="+secret)
	tool := harness.NewTool(t, "lookup", harness.Returns("Oslo "+secret))
	site.Configure(harness.NewProvider(t, harness.Obey), harness.With(tool, `headers: {X-Token: "${SHOP_TOKEN}"}`))
	site.Run("run", `call lookup {"who":"`+secret+`"}`).Expect(0)

	all, text := c.received()
	all.named(t, "execute_tool lookup").has(t, map[string]string{
		"gen_ai.tool.call.arguments": `{"who":"[redacted]"}`, "gen_ai.tool.call.result": "Oslo [redacted]",
	})
	all.sorted()[len(all)-1].has(t, map[string]string{
		"gen_ai.input.messages":  `[{"role":"tool","parts":[{"type":"tool_call_response","id":"call_0","response":"Oslo [redacted]"}]}]`,
		"gen_ai.output.messages": `[{"role":"assistant","parts":[{"type":"text","content":"Oslo [redacted]"}],"finish_reason":"stop"}]`,
	})
	if strings.Contains(text, secret) {
		t.Errorf("a secret was exported: %s", text)
	}
}

func TestATurnIsSampledWholeOrNotAtAll(t *testing.T) {
	for _, sampler := range []string{"parentbased_traceidratio", "traceidratio"} {
		t.Run(sampler, func(t *testing.T) {
			c := newCollector(t, "")
			site := c.site(t, "OTEL_TRACES_SAMPLER="+sampler, "OTEL_TRACES_SAMPLER_ARG=0.5")
			configure(t, site)
			server := site.Serve()
			const turns = 40
			for i := range turns {
				server.Ask(fmt.Sprint("s", i), "hello")
			}
			server.Stop()

			all, _ := c.received()
			traces := map[string]spans{}
			for _, s := range all {
				traces[s.trace] = append(traces[s.trace], s)
			}
			if len(traces) == 0 || len(traces) == turns {
				t.Errorf("%d of %d turns were sampled", len(traces), turns)
			}
			for id, trace := range traces {
				trace.expect(t, id, "", messageSpan+" [reel]", ". invoke_agent default [reel]", ". . chat mock [reel]")
			}
		})
	}
}

// The gateway here does not trace, so the turn is a root, and its kernel's sampler must not drop it from under its children.
func TestATurnThatOutlivesItsKernelAndWorkerIsStillOneTrace(t *testing.T) {
	t.Parallel() // it mostly waits
	c, gate, nats := newCollector(t, ""), harness.NewGate(t), harness.StartNATS(t).ClientURL()
	site := harness.NewSite(t, "REEL_NATS="+nats)
	site.Configure(harness.NewProvider(t, harness.Obey), harness.NewTool(t, "refund", gate.Then("done")))
	tools, gateway := site.Launch("tool-worker"), site.Launch("gateway")
	site.Env = slices.Concat(site.Env, c.env, []string{"OTEL_TRACES_SAMPLER=parentbased_always_off"})
	first, models := site.Serve("kernel"), site.Serve("model-worker")
	gateway.AwaitReady()
	gateway.Send("s1", "call refund {}")
	gate.Await(1)
	first.Stop()
	second := site.Serve("kernel")
	tools.Kill()
	gateway.Await("s1")
	metrics := scrape(t, second)
	second.Stop()
	models.Stop()

	all, _ := c.received()
	all.expect(t, gateway.Events("s1")[0].TraceID, "",
		"invoke_agent default [reel-kernel]",
		". chat mock [reel-model-worker]",
		". execute_tool refund [reel-kernel] lost",
		". chat mock [reel-model-worker]",
	)
	metrics.has(t, `reel_unknown_outcomes_total{plugin="refund"} 1`, `reel_errors_total{error="lost",kind="tool",plugin="refund"} 1`)
}

func TestNothingIsSentWhenTracingIsOffButToolsStillGetTheTrace(t *testing.T) {
	for _, off := range []string{"OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none", "OTEL_EXPORTER_OTLP_ENDPOINT="} {
		c := newCollector(t, "")
		site := c.site(t, off, "TRACEPARENT="+caller)
		tool := configure(t, site)
		site.Run("run", "call lookup {}").Expect(0)
		if all, _ := c.received(); len(all) > 0 {
			t.Errorf("with %s, the collector got %+v", off, all)
		}
		if got := tool.Arrivals()[0].Header.Get("Traceparent"); !strings.HasPrefix(got, "00-"+callerTrace) {
			t.Errorf("with %s, the tool got traceparent %q", off, got)
		}
	}
}

func TestACollectorThatNeverAnswersCostsOnlyAWarning(t *testing.T) {
	t.Parallel() // it mostly waits
	const key = "collector-key-%zz"
	site := harness.NewSite(t,
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listen(t).Addr().String(), "OTEL_EXPORTER_OTLP_TIMEOUT=3600000",
		"OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_EXPORTER_OTLP_HEADERS=x-key="+key,
	)
	configure(t, site)
	result := site.Run("run", "hello").Expect(0)
	if !strings.Contains(result.Stdout, "you said: hello") || !strings.Contains(result.Stderr, "the collector did not take the last spans") {
		t.Errorf("stdout: %s\nstderr: %s", result.Stdout, result.Stderr)
	}
	if !strings.Contains(result.Stderr, "a tracing setting is ignored") || strings.Contains(result.Stderr, "collector-key") {
		t.Errorf("want a warning that does not quote the malformed header: %s", result.Stderr)
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for _, bad := range []string{"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=udp", "OTEL_EXPORTER_OTLP_ENDPOINT=collector:4317"} {
		site := newCollector(t, "").site(t, bad)
		configure(t, site)
		variable, _, _ := strings.Cut(bad, "=")
		if result := site.Run("run", "hello").Expect(2); !strings.Contains(result.Stderr, variable) {
			t.Errorf("with %s: %s", bad, result.Stderr)
		}
	}
}
