//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/test/harness"
)

// newTeam returns a site on an outside server, where the test's process serves plugins until stop is called.
func newTeam(t *testing.T, plugins ...*worker.Plugin) (site *harness.Site, stop func()) {
	t.Parallel()
	url := harness.StartNATS(t).ClientURL()
	conn, err := nats.Connect(url, nats.Timeout(harness.Patience))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- worker.RunOn(ctx, conn, plugins...) }()
	stop = sync.OnceFunc(func() {
		cancel()
		equal(t, "the worker's error", <-done, nil)
		conn.Close()
	})
	t.Cleanup(stop)
	return harness.NewSite(t, "REEL_NATS="+url), stop
}

func TestATeamsPolicyDeniesWhenItCannotBeReached(t *testing.T) {
	site, stop := newTeam(t, worker.Hook("limits", []events.Point{events.PointCall}, func(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
		if strings.Contains(turn.Call.Arguments, "large") {
			return events.Advice{Verdict: events.Ask, Reason: "over the limit"}, nil
		}
		return events.Advice{}, nil
	}, worker.Timeout(10*time.Second))) // which also bounds the wait for an absent worker
	gate := harness.NewGate(t)
	provider := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if strings.Contains(r.Last().Content, "late") {
			gate.Pass(r.Context)
		}
		return harness.Obey(r)
	})
	refund := harness.NewTool(t, "refund", harness.Returns("refunded"))
	site.Write("reel.yaml", "external: [limits]\n"+harness.Config(provider, refund)+"    hooks: [limits]\n")
	server := site.Serve()
	replied(t, server.Ask("small", "call refund {}"), "refunded")
	contains(t, site.Run("run", `call refund {"size":"large"}`).Expect(3).Stderr, "waits for approval (over the limit): refund")

	server.Send("late", `call refund {"when":"late"}`)
	gate.Await(1)
	stop()
	gate.Open()
	contains(t, server.Await("late").Reply, "the policy limits denied it", "could not be consulted")
	equal(t, "refunds", refund.Count(), 1)
	site.Audit()
}

func TestATeamsStrategyAndProbe(t *testing.T) {
	planner := worker.Strategy("planner", func(_ context.Context, turn *plugin.Turn) (plugin.Step, error) {
		if turn.Memo == "" {
			return plugin.Step{Action: plugin.AskAside, Question: &events.Question{Text: "What is the plan?"}, Memo: "asked"}, nil
		}
		return plugin.React(turn), nil
	})
	pay := worker.Func("pay", "", func(context.Context, struct{}) (string, error) {
		return "", &events.Failure{Kind: events.KindNetwork, Message: "the line dropped"}
	}, worker.Probe(func(context.Context, plugin.ToolCall) (plugin.Finding, error) {
		return plugin.Finding{Outcome: plugin.Succeeded, Result: "P-1"}, nil
	}))
	site, _ := newTeam(t, planner, pay)
	provider := obedient(t)
	site.Write("reel.yaml", "external: [planner, pay]\n"+strings.Replace(harness.Config(provider), "[]", "[pay]", 1)+"    strategy: planner\n")
	site.Serve()
	equal(t, "the output", site.Run("run", "--session", "s", "hi").Expect(0).Stdout, "you said: hi\n")
	for _, record := range site.Events("s") {
		if request, ok := record.Payload.(*events.ModelRequest); ok {
			equal(t, "the rebuilt request", site.Run("show", "s", "--request", fmt.Sprint(record.Seq)).Expect(0).Stdout, string(provider.Arrivals()[request.Step-1].Body))
		}
	}
	contains(t, string(provider.Arrivals()[0].Body), "What is the plan?")
	contains(t, site.Run("run", "call pay {}").Expect(0).Stdout, "succeeded", "P-1")
	site.Audit()
}

// anyKind is the program of a plugin directory, which answers the methods of a hook, a strategy and a tool.
const anyKind = `import json, sys
for line in sys.stdin:
    request = json.loads(line)
    method, params, answer = request["method"], request.get("params"), {"result": {}}
    if method == "start":
        answer["result"] = {"tools": [{"probe": True}]}
    elif method == "advise":
        answer["result"] = {"arguments": json.dumps({"by": params["point"]})}
    elif method == "next":
        response = params.get("response")
        answer["result"] = {"action": "ask_model" if response is None else "run_tools" if "calls" in response else "end_turn"}
    elif method == "call":
        answer = {"error": {"message": "the line dropped"}}
    elif method == "probe":
        answer["result"] = {"outcome": "succeeded", "result": "probed by " + params["arguments"]["by"]}
    if "id" in request:
        print(json.dumps({"id": request["id"], **answer}), flush=True)
`

func TestHooksStrategiesAndProbesInPluginDirectories(t *testing.T) {
	testenv.Program(t, "python3")
	provider := obedient(t)
	site := newSite(t, provider)
	site.Write("main.py", anyKind)
	for kind, more := range map[string]string{"hook": `"points":["call"],`, "strategy": "", "tool": ""} {
		if err := os.MkdirAll(site.Path("plugins/"+kind), 0o700); err != nil {
			t.Fatal(err)
		}
		site.Write("plugins/"+kind+"/manifest.json", fmt.Sprintf(`{"name":"my-%s","version":"1","kind":%[1]q,%s"command":["python3","../../main.py"]}`, kind, more))
	}
	site.Write("reel.yaml", "plugins: {model: {"+provider.Entry().Settings+"}, guard: {use: my-hook}, loop: {use: my-strategy}, pay: {use: my-tool}}\n"+
		"agents: {default: {model: model, tools: [pay], hooks: [guard], strategy: loop}}\n")
	contains(t, site.Run("run", "call pay {}").Expect(0).Stdout, "probed by call")
	site.Audit()
}
