package backtest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/plugins"
)

const shop = `
external: [gate]
plugins:
  brain: {use: openai, base_url: "${UNSET}", model: small}
  lookup: {use: http, url: "${UNSET}", description: Look up., idempotent: true}
  refund: {use: http, url: "${UNSET}", description: Refund., parameters: {type: object, properties: {amount: {type: number}}}}
agents:
  default: {model: brain, system: Help., tools: [lookup, refund]}
`

var factories, _ = registry.New(plugins.BuiltIn()...)

func load(t *testing.T, layers ...string) *config.Config {
	t.Helper()
	var paths []string
	for i, text := range layers {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i, ".yaml")))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Load(paths, factories)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// record plays a turn of three steps: a lookup, a refund of 400 and a reply. The hook "gate" allows everything, and a person approves.
func record(t *testing.T, cfg *config.Config) (log []events.Record) {
	t.Helper()
	defined, err := agent.Resolve(cfg, cfg.Agent("default"), func(address protocol.Address) (protocol.Offer, error) {
		offer, _ := agent.Described(cfg, address)
		if offer.Points == nil {
			offer.Points = []events.Point{events.PointCall, events.PointStep}
		}
		return offer, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	var state session.State
	machine, now := session.NewMachine(factories), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	feed := func(cause uint64, payload events.Payload) {
		now = now.Add(time.Second)
		decided, err := machine.Decide(&state, events.Event{SessionID: "s", Time: now, Cause: cause, Payload: payload})
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range decided {
			log = append(log, events.Record{Event: e})
		}
	}
	feed(0, &events.SessionStart{Seed: "5eed"})
	feed(0, defined)
	feed(0, &events.UserMessage{Content: "Refund my order.", Key: "k"})
	script := []events.ModelResponse{{Calls: []events.Call{{Name: "lookup"}}}, {Calls: []events.Call{{Name: "refund", Arguments: `{"amount":400}`}}}, {Text: "It is done."}}
	for state.Turn != nil {
		switch open := state.Effects(); {
		case len(open) == 0:
			feed(0, &events.Approval{Approved: true, Key: "a"})
		case open[0].Kind == plugin.KindModel:
			script[0].Usage, script[0].Request = events.Usage{Input: 100}, events.Sent{Adapter: "openai", Params: `{"head":{"model":"small","stream":true}}`}
			feed(open[0].Seq, &script[0])
			script = script[1:]
		default:
			feed(open[0].Seq, &events.ToolResult{Content: "{}"})
		}
	}
	return log
}

func run(t *testing.T, log []events.Record, cfg *config.Config, live *backtest.Live) string {
	t.Helper()
	b := &backtest.Backtest{Machine: session.NewMachine(factories), Candidate: backtest.NewCandidate("candidate", cfg), Live: live}
	d, err := b.Session(t.Context(), log, nil)
	if err != nil {
		t.Fatal(err)
	}
	if d == nil {
		return "identical"
	}
	return fmt.Sprintf("%s at %s: %s", d.Kind, log[d.Seq-1].Type(), d.Cause)
}

func TestANullInARecordedTeamIsPassedOver(t *testing.T) {
	cfg := load(t, shop)
	log := record(t, cfg)
	log[1].Payload.(*events.Agent).Team = []*events.Agent{nil}
	if got := run(t, log, cfg, nil); got != "identical" {
		t.Error(got)
	}
}

func with(keys string) string { return "agents: {default: {" + keys + "}}\n" }

func policy(rule string) string {
	return "plugins: {rules: {use: policy, rules: [" + rule + "]}}\n" + with("hooks: [rules]")
}

func prefers(drink string) string {
	return "plugins: {taste: {use: preferences, users: {ann: " + drink + "}}}\n" + with("hooks: [taste]")
}

func brain(keys string) string { return "plugins: {brain: {" + keys + "}}" }

func TestAChangeOfModelShowsBothSidesAndNoSecret(t *testing.T) {
	cfg := load(t, shop, brain("model: large, temperature: 0.50, api_key: hunter2, extra_body: {user: hunter2}"))
	b := &backtest.Backtest{Machine: session.NewMachine(factories), Candidate: backtest.NewCandidate("candidate", cfg)}
	d, err := b.Session(t.Context(), record(t, load(t, shop)), nil)
	if err != nil || !strings.HasPrefix(d.Recorded, "brain model=small (settings ") || !strings.HasPrefix(d.Decided, "brain extra_body=… model=large temperature=0.5 (settings ") {
		t.Errorf("%+v, %v", d, err)
	}
}

func TestWhatACandidateChanges(t *testing.T) {
	const otherModel = "input at model_request: the model or its settings changed"
	const spare = "plugins: {spare: {use: http, url: u, description: Spare.}}\n"
	for _, c := range []struct{ recorded, candidate, want string }{
		{"", "", "identical"},
		{"", "plugins: {refund: {timeout: 5s, idempotent: true}}\n" + with("max_steps: 3"), "identical"},
		{"", policy(`{when: 'tool == "refund" && args.amount > 1000', action: ask}`), "identical"},
		{"", policy(`{when: 'tool == "refund" && args.amount > 100', action: ask}`), "decision at tool_call: refund now needs approval"},
		{"", with("approve: [refund], system: Other."), "decision at tool_call: refund now needs approval"},
		{with("approve: [refund]"), "", "decision at tool_call: refund no longer needs approval"},
		{with("approve: [refund]"), policy(`{when: 'tool == "refund"', action: ask}`), "identical"},
		{with("approve: [refund]"), with("approve: [refund], approval_timeout: 1ms"), "decision at tool_call: the wait for refund now runs out"},
		{"", "plugins: {refund: {parameters: {properties: {amount: {maximum: 100}}}}}", "decision at tool_call: refund is now refused"},
		{"", "plugins: {refund: {parameters: {properties: {amount: {maximum: 999}}}}}", "input at model_request: the model is shown the tool refund differently"},
		{"", with("tools: [lookup]"), "decision at tool_call: refund is now refused"},
		{"", with("system: Other."), "input at model_request: the system prompt changed"},
		{"", brain("model: large"), otherModel},
		{"", "plugins: {brain: {base_url: elsewhere, api_key: another, stream: false}}", "identical"},
		{brain("temperature: 0.5, extra_body: {a: false, b: 1e1}"), brain("extra_body: {b: 10, a: FALSE}, temperature: .50"), "identical"},
		{"", brain("images: true, logprobs: false, stop: [], extra_body: {}, tool_calling: native, seed: ~"), "identical"},
		{brain("use: deepseek"), brain("use: deepseek, images: false"), "identical"},
		{brain("use: deepseek"), brain("use: deepseek, images: true"), otherModel},
		{"", brain("temperature: 0"), otherModel},
		{"", brain("images: false"), otherModel},
		{"", brain("extra_body: {a: 0}"), otherModel},
		{"", brain("extra_body: {a: null}"), otherModel},
		{brain("seed: 9007199254740992"), brain("seed: 9007199254740993"), otherModel},
		{spare + with("tools: [lookup, refund, spare]"), "", "input at model_request: the model is no longer shown the tool spare"},
		{"", spare + with("tools: [lookup, refund, spare]"), "input at model_request: the model is now shown the tool spare"},
		{prefers("tea"), prefers("coffee"), `undetermined at capability_result: the settings of hook "taste" changed, and it has no dry-run worker`},
		{prefers("tea"), prefers("tea"), "identical"},
		{"", with("max_steps: 2"), "decision at turn_end: the turn now ends as failed"},
		{"", with("budget: {turn: {time: 2500ms}}"), "decision at turn_end: the turn now ends as failed"},
		{"", with("strategy: reflect"), "undetermined at model_response: the strategy asks a model a new question, which only --live can answer"},
		{"", with("hooks: [gate]"), `undetermined at agent_defined: hook "gate" is not in the recording, and has no dry-run worker`},
		// A hook in a worker shifts every seq, and with them the call ids that the runtime makes up.
		{with("hooks: [gate]"), with("hooks: [gate]"), "identical"},
		{with("hooks: [gate]"), "", "identical"},
		{"", "agents: {default: {enabled: false}, other: {model: brain}}", `decision at agent_defined: the candidate has no agent "default"`},
	} {
		if got := run(t, record(t, load(t, shop, c.recorded)), load(t, shop, c.candidate), nil); got != c.want {
			t.Errorf("from %q to %q\n got %s\nwant %s", c.recorded, c.candidate, got, c.want)
		}
	}
}

func TestATurnThatStillRunsIsNoDivergence(t *testing.T) {
	cfg := load(t, shop, with("hooks: [gate], approve: [refund]"))
	log := record(t, cfg)
	for end := 4; end < len(log); end++ {
		if log[end].Input {
			if got := run(t, log[:end], cfg, nil); got != "identical" {
				t.Errorf("a log of %d events: %s", end, got)
			}
		}
	}
}

func TestLiveAsksEachStepWithinItsCap(t *testing.T) {
	cfg := load(t, shop, with("system: Other."))
	log := record(t, load(t, shop))
	live := func(tokens int64) *backtest.Live {
		return &backtest.Live{
			Cap: events.Spend{Tokens: tokens}, Price: func(string) *events.Price { return &events.Price{Input: 1e4} },
			Generate: func(_ context.Context, _ string, c events.Context) (events.ModelResponse, error) {
				response := events.ModelResponse{Text: "It is not.", Usage: events.Usage{Input: 50}}
				if len(c.Messages) == 1 && c.System == "Other." {
					response.Calls = []events.Call{{Name: "lookup", Arguments: "{ }"}}
				}
				return response, nil
			},
		}
	}
	ample := live(1000)
	got, report := run(t, log, cfg, ample), ample.Report()
	if got != "decision at model_request: the model makes other tool calls" || report.Steps != 3 || report.ChangedCalls != 1 ||
		fmt.Sprintf("%.2f", report.Similarity) != "0.67" || report.Candidate.Cost != 1.5 || report.Recorded.Usage.Input != 300 || report.Capped {
		t.Errorf("%s, %+v", got, report)
	}
	tight := live(50)
	if got := run(t, log, cfg, tight); !strings.Contains(got, "undetermined") || tight.Report().Candidate.Calls != 1 || !tight.Report().Capped {
		t.Errorf("under the cap: %s, %+v", got, tight.Report())
	}
}

func TestJUnitFailsOnlyTheChosenKinds(t *testing.T) {
	report := &protocol.ReplayReport{Diverged: []protocol.Divergence{
		{SessionID: "a", Kind: protocol.DivergedDecision, Reason: "<b>\x00"}, {SessionID: "b", Kind: protocol.DivergedInput, Reason: "prompt"},
	}}
	var out strings.Builder
	err := backtest.WriteJUnit(&out, []string{"a", "b", "c"}, []*protocol.ReplayReport{report}, []protocol.DivergenceKind{protocol.DivergedDecision})
	if text := out.String(); err != nil || !strings.Contains(text, `tests="3" failures="1"`) || strings.Count(text, "<failure") != 1 || strings.ContainsAny(text, "\x00") || strings.Contains(text, "<b>") {
		t.Errorf("%v:\n%s", err, text)
	}
}
