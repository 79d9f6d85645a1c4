package plugins

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// shopConfig has the tool "shop", which can call the bank's capabilities directly or through the till's.
func shopConfig(t *testing.T, bank *harness.Tool, shopSettings, bankSettings string) string {
	return fmt.Sprintf(`
plugins:
  model: {%s}
  shop: {use: shop, %s}
  till: {use: till}
  bank: {use: bank, url: %q, %s}
agents:
  default: {model: model, tools: [shop]}
`, harness.NewProvider(t, harness.Obey).Entry().Settings, shopSettings, bank.URL, bankSettings)
}

func openShop(t *testing.T, answer func(harness.Arrival) harness.Answer, shopSettings, bankSettings string) (*harness.Site, *harness.Server, *harness.Tool) {
	site, bank := newSite(t), harness.NewTool(t, "bank", answer)
	site.Write("reel.yaml", shopConfig(t, bank, shopSettings, bankSettings))
	return site, site.Serve("--log-level", "debug"), bank
}

func numbered(call harness.Arrival) harness.Answer {
	return harness.Answer{Body: fmt.Sprint(call.Number)}
}

func TestCapabilityCallsAreRoutedLoggedAndReplayed(t *testing.T) {
	site, server, bank := openShop(t, numbered, "", "")
	turn := server.Ask("s", `call shop {"call":["quote","charge"],"with":{"cents":12345678901234567890}}`)
	expect(t, "reply", turn.Reply, "shop quote:1 charge:2")
	expect(t, "arguments", string(bank.Arrivals()[1].Body), `{"cents":12345678901234567890}`)
	// Only the unsafe one is claimed.
	expect(t, "log", story(server.Events("s")),
		"tool_started<0 capability_call<0 capability_result<2 capability_call<0 tool_started<4 capability_result<4 tool_result<0")
	for _, name := range []string{"model", "shop", "quote", "charge"} {
		line := regexp.MustCompile(`"plugin call".* plugin=` + name + ` session=s .*duration=\d`)
		harness.Eventually(t, "the debug log has a call of "+name+" with its duration", func() bool { return line.MatchString(server.Stderr()) })
	}
	site.Audit()
	expect(t, "calls after replay", bank.Count(), 2)
}

func TestOnlyDeclaredCapabilitiesAreHandedOverOrServed(t *testing.T) {
	_, server, bank := openShop(t, numbered, "", "")
	expect(t, "handed over", server.Ask("s", `call shop {"then":"list"}`).Reply, "shop charge checkout quote")
	expectIn(t, server.Ask("s", `call shop {"call":["audit"]}`).Reply, `has not declared that it requires the capability "audit"`)
	expect(t, "calls", bank.Count(), 0)
}

func TestNestedCapabilityCalls(t *testing.T) {
	site, server, _ := openShop(t, numbered, "", "")
	expect(t, "reply", server.Ask("s", `call shop {"call":["checkout"],"with":{"call":["charge"]}}`).Reply, "shop till charge:1")
	expect(t, "log", story(server.Events("s")),
		"tool_started<0 capability_call<0 tool_started<2 capability_call<2 tool_started<4 capability_result<4 capability_result<2 tool_result<0")
	// What the shop has declared does not pass to the till.
	expectIn(t, server.Ask("s", `call shop {"call":["checkout"],"with":{"call":["quote"]}}`).Reply, "has not declared")
	site.Audit()
}

func TestARetriedCallerGetsTheLoggedResult(t *testing.T) {
	site, server, bank := openShop(t, numbered, "idempotent: true", "")
	expect(t, "reply", server.Ask("s", `call shop {"call":["charge"],"then":"fail once"}`).Reply, "shop charge:1")
	expect(t, "log", story(server.Events("s")), "capability_call<0 tool_started<1 capability_result<1 attempt_failed<0 retry<0 tool_result<0")
	expect(t, "charges", bank.Count(), 1)
	site.Audit()
}

func TestAnIdempotentCapabilityIsTimedOutAndRetried(t *testing.T) {
	site, server, _ := openShop(t, harness.NewGate(t).Then(""), "", "timeout: 200ms, retries: 1")
	expect(t, "reply", server.Ask("s", `call shop {"call":["quote"]}`).Reply, "shop The call failed: no answer within 200ms")
	expect(t, "log", story(server.Events("s")),
		"tool_started<0 capability_call<0 attempt_failed<2 retry<2 attempt_failed<2 capability_result<2 tool_result<0")
	site.Audit()
}

func TestACutCapabilityGuardsTheCallingTool(t *testing.T) {
	site, server, bank := openShop(t, func(harness.Arrival) harness.Answer { return harness.Answer{Drop: true} }, "", "")
	const order = `call shop {"call":["checkout"],"with":{"call":["charge"]}}`
	expectIn(t, server.Ask("s", order).Reply, "the outcome of its call to charge is unknown")
	expect(t, "unknown", harness.Payloads[*events.CapabilityResult](server.Events("s"))[0].Unknown, true)
	expect(t, "the next call's turn", server.Ask("s", order).Status, events.Waiting)
	expect(t, "hold", harness.Payloads[*events.ApprovalRequested](server.Events("s"))[0].Reason, events.HoldUnknown)

	site.Run("resolve", "s", "--outcome", "succeeded").Expect(0)
	expectIn(t, server.Await("s").Reply, "whose outcome was unknown, succeeded")
	expect(t, "charges", bank.Count(), 1)
	site.Audit()
}

func TestCancelClosesCapabilityCalls(t *testing.T) {
	gate := harness.NewGate(t)
	site, server, bank := openShop(t, gate.Then(""), "", "")
	server.Send("s", `call shop {"call":["checkout"],"with":{"call":["charge"]}}`)
	gate.Await(1)
	if response := server.Post("/v1/sessions/s/cancel", ""); response.Status >= http.StatusMultipleChoices {
		t.Fatalf("status %d", response.Status)
	}
	expect(t, "status", server.Await("s").Status, events.Cancelled)
	results := harness.Payloads[*events.CapabilityResult](server.Events("s"))
	if len(results) != 2 || !results[0].Unknown || !results[1].Unknown {
		t.Errorf("the results are %+v", results)
	}
	harness.Eventually(t, "the provider is cancelled", func() bool { return bank.Arrivals()[0].Context.Err() != nil })
	site.Audit()
}

func TestACallInFlightKeepsItsCapabilitiesThroughAReload(t *testing.T) {
	gate := harness.NewGate(t)
	site, server, _ := openShop(t, gate.Then("old"), "", "")
	server.Send("s", `call shop {"call":["quote","checkout"],"with":{"call":["charge"]}}`)
	gate.Await(1)
	site.Write("reel.yaml", shopConfig(t, harness.NewTool(t, "bank", harness.Returns("new")), "", ""))
	server.Signal(syscall.SIGHUP)
	server.AwaitLog("reloaded the config", 1)
	expect(t, "a new turn", server.Ask("new", `call shop {"call":["charge"]}`).Reply, "shop charge:new")
	gate.Open()
	expectIn(t, server.Await("s").Reply, "shop quote:old till charge:") // a later call may go to either instance
}

func TestACallInFlightKeepsItsCapabilitiesThroughAStop(t *testing.T) {
	gate := harness.NewGate(t)
	site, server, _ := openShop(t, gate.Then("ok"), "", "")
	server.Send("s", `call shop {"call":["quote","checkout"],"with":{"call":["charge"]}}`)
	gate.Await(1)
	server.Signal(syscall.SIGTERM)
	awaitWorker(t, site, "shop", "draining")
	gate.Open()
	server.Wait().Expect(0)
	expect(t, "result", harness.Payloads[*events.ToolResult](site.Events("s"))[0].Content, "shop quote:ok till charge:ok")
}

func TestCapabilityCallsCrossProcesses(t *testing.T) {
	site, gate := newSite(t, "REEL_NATS="+harness.StartNATS(t).ClientURL()), harness.NewGate(t)
	bank := harness.NewTool(t, "bank", func(call harness.Arrival) harness.Answer {
		if call.Number > 1 {
			gate.Pass(call.Context)
		}
		return numbered(call)
	})
	site.Write("reel.yaml", shopConfig(t, bank, "", "enabled: false")+"external: [charge, quote]\n")
	site.Write("bank.yaml", fmt.Sprintf("plugins: {bank: {use: bank, url: %q}}", bank.URL))
	server := site.Serve()
	const order = `call shop {"call":["charge"]}`
	server.Send("s", order) // it waits for its provider
	provider := site.Serve("tool-worker", "-c", "bank.yaml")
	expect(t, "reply", server.Await("s").Reply, "shop charge:1")

	server.Send("cut", order)
	gate.Await(1)
	provider.Kill()
	expectIn(t, server.Await("cut").Reply, "the outcome of its call to charge is unknown")
	expect(t, "charges", bank.Count(), 2)
	site.Audit()
}

func TestEmittedEventsAreIgnorable(t *testing.T) {
	site := newSite(t)
	site.Configure(harness.NewProvider(t, harness.Obey), harness.Entry{Name: "billing", Settings: "use: puppet"})
	server := site.Serve()
	expect(t, "reply", server.Ask("s", `call billing {"emit":"charged","with":{"cents":1.10}}`).Reply, "billing")
	log := server.Events("s")
	expect(t, "log", story(log), "tool_started<0 billing.charged<0 tool_result<0")
	if i := slices.IndexFunc(log, func(r events.Record) bool { return r.Type() == "billing.charged" }); i >= 0 {
		expectIn(t, string(log[i].Line), `"ignorable":true,"payload":{"cents":1.10}`)
	}
	expectIn(t, server.Ask("s", `call billing {"emit":"Not.Allowed"}`).Reply, "snake_case")
	site.Audit()
}
