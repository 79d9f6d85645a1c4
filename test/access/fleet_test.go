package access_test

import (
	"context"
	"encoding/json/jsontext"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/test/harness"
)

const config = `
external: [invoices]
plugins:
  model:
    use: scripted
    rules:
      - {user: "(?s)invoice (?P<text>.*)", calls: [{tool: invoices, arguments: {text: "{{text}}"}}]}
      - {user: refund, calls: [{tool: refund, arguments: {}}]}
      - {user: remember, calls: [{tool: notes_save, arguments: {key: drink, text: green tea}}]}
      - {error: false, say: done}
  refund: {use: table, description: Refund., rows: [], otherwise: {result: refunded with password-of-tool-worker}}
  notes: {use: memory}
agents:
  default: {model: model, tools: [invoices, refund, notes], hooks: [notes], approve: [refund]}
`

// invoices is the billing team's tool. It answers with its arguments.
type invoices struct{}

func (invoices) Tools() []plugin.ToolInfo {
	return []plugin.ToolInfo{{Name: "invoices", Parameters: jsontext.Value(`{"type":"object"}`)}}
}

func (invoices) Call(_ context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	return plugin.ToolResult{Content: string(call.Arguments)}, nil
}

func TestAFleetWorksWithOnlyItsRights(t *testing.T) {
	g := startGuarded(t)
	team, err := worker.Serve(g.connect("billing"), worker.Service{
		Kind: plugin.KindTool, Name: "invoices", Handle: worker.ToolHandler(invoices{}),
		Offer: func() protocol.Offer {
			return protocol.Offer{Timeout: events.Duration(time.Minute), Tools: invoices{}.Tools()}
		},
	})
	must(t, err)
	defer team.Drain(t.Context())
	processes := map[string]*harness.Process{}
	for _, service := range slices.Backward(node.Services) { // the kernel, which makes the log, comes last
		site := g.site(service)
		site.Write("reel.yaml", config)
		processes[service] = site.Start("serve", service, "--listen", "127.0.0.1:0")
	}
	for _, process := range processes {
		process.Serving().AwaitReady()
	}
	api := processes["gateway"].Serving()

	// This is too large for one NATS message, as a command, as work and as a result.
	large := strings.Repeat("0123456789", 110_000)
	for session, text := range map[string]string{"small": "7", "large": large} {
		turn := api.Ask(session, "invoice "+text)
		results := harness.Payloads[*events.ToolResult](api.Events(session))
		if turn.Reply != "done" || len(results) != 1 || !strings.Contains(results[0].Content, text) {
			t.Fatalf("the team's tool did not answer in session %s: %+v", session, turn)
		}
	}
	if api.Ask("small", "remember this"); len(harness.Payloads[*events.Custom](api.Events("small"))) != 1 {
		t.Error("the memory logged no save")
	}
	api.Get("/v1/sessions").Expect(http.StatusOK)
	var report protocol.ReplayReport
	if api.Post("/v1/sessions/small/replay?from_snapshot=true", "").Expect(http.StatusOK).Decode(&report); report.Identical != 1 {
		t.Errorf("the replayer said %+v", report)
	}

	operator, auditor := g.site("operator"), g.site("auditor")
	operator.Write("reel.yaml", config)
	operator.Run("run", "--session", "held", "refund").Expect(3)
	if turn := operator.Run("approve", "held", "--json").Expect(0).Turn(); turn.Reply != "done" {
		t.Errorf("after approval: %+v", turn)
	}
	if got := harness.Payloads[*events.ToolResult](operator.Events("held"))[0].Content; got != "refunded with [redacted]" {
		t.Errorf("the worker's password reached the log: %s", got)
	}
	var sessions []protocol.Summary
	if auditor.Run("sessions", "--json").Expect(0).Decode(&sessions); len(sessions) != 3 {
		t.Errorf("the auditor listed %d sessions", len(sessions))
	}
	auditor.Audit()
	operator.Run("replay", "held", "--against", "reel.yaml", "--fleet").Expect(0)
	auditor.Run("replay", "held", "--against", operator.Path("reel.yaml"), "--fleet").Expect(0)
	auditor.AwaitWorkers("kernel", "recorder", "replayer", "gateway", "model", "refund", "invoices")
	for service, process := range processes {
		if log := process.Stderr(); strings.Contains(log, "Violation") {
			t.Errorf("%s lacks a right:\n%s", service, log)
		}
	}
}
