package teams_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/test/harness"
)

type none struct{}

type amount struct {
	Cents int `json:"cents"`
}

func TestWhatAFunctionReturnsDecidesTheOutcome(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "refuses", "flaky", "stalls", "large")
	var tries atomic.Int64
	f.host(
		worker.Func("refuses", "", func(context.Context, none) (string, error) { return "", errors.New("no such order") }),
		worker.Func("flaky", "", func(context.Context, none) (amount, error) {
			if tries.Add(1) <= 3 {
				return amount{}, &events.Failure{Kind: events.KindNetwork, Retryable: true, RetryAfter: events.Duration(time.Millisecond)}
			}
			return amount{5}, nil
		}, worker.Idempotent(), worker.Retries(3)),
		worker.Func("stalls", "", func(ctx context.Context, _ none) (string, error) {
			<-ctx.Done()
			return "", errors.New("an error that hides its cause")
		}, worker.Timeout(20*time.Millisecond)),
		worker.Func("large", "", func(_ context.Context, in struct{ Size int }) (string, error) {
			return strings.Repeat("x", in.Size), nil
		}),
	)
	api := f.Serve().API
	for call, want := range map[string]events.ToolResult{
		"refuses":                 {Content: "no such order", IsError: true},
		"flaky":                   {Content: `{"cents":5}`},
		"stalls":                  {Content: "no answer within 20ms", IsError: true, Unknown: true},
		`large {"Size":3000000}`:  {Content: strings.Repeat("x", 3_000_000)},
		`large {"Size":17000000}`: {Content: "larger than the limit", IsError: true},
	} {
		session := fmt.Sprint(call[:5], len(call))
		api.Ask(session, "call "+call)
		got := harness.Payloads[*events.ToolResult](api.Events(session))[0]
		if !strings.Contains(got.Content, want.Content) || got.IsError != want.IsError || got.Unknown != want.Unknown {
			t.Errorf("%s: got %.200q, error %v, unknown %v", call, got.Content, got.IsError, got.Unknown)
		}
	}
	f.Audit()
}

func TestAFunctionKnowsItsCallAndUsesBothChannels(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "billing", "stranger")
	charge := func(ctx context.Context, in amount) (string, error) {
		taxed, err := worker.CallCapability[amount](ctx, "tax", in)
		if err != nil {
			return "", err
		}
		call := worker.Call(ctx)
		return fmt.Sprint(taxed.Cents, " ", call.SessionID, " ", call.Key != "", " ", call.Traceparent != ""), worker.Emit(ctx, "charged", taxed)
	}
	var ledger witness
	f.host(
		worker.Capability("tax", func(_ context.Context, in amount) (amount, error) { return amount{in.Cents * 2}, nil }),
		worker.Func("billing", "", charge, worker.Requires("tax")),
		worker.Func("stranger", "", charge),
		worker.Observer("ledger", []events.Type{"billing.charged"}, ledger.observe),
	)
	api := f.Serve().API
	expectReply(t, api, "s", `call stranger {"cents":21}`, "has not declared")
	expectReply(t, api, "s", `call billing {"cents":21}`, "42 s true true")
	if got := ledger.await(t, 1)[0].Payload.(*events.Custom); got.Name != "billing.charged" || string(got.Data) != `{"cents":42}` {
		t.Errorf("the observer got %s %s", got.Name, got.Data)
	}
	f.Audit()
}

func TestAFaultyPluginFailsAtStart(t *testing.T) {
	t.Parallel()
	fine := func(context.Context, none) (string, error) { return "", nil }
	for want, served := range map[string][]*worker.Plugin{
		`did you mean "tool_result"`: {worker.Observer("o", []events.Type{"tool_reslut"}, new(witness).observe)},
		`did you mean "turn_end"`:    {worker.Observer("o", []events.Type{"turn.end"}, new(witness).observe)},
		"subscribes to no event":     {worker.Observer("o", nil, new(witness).observe)},
		"must be a struct":           {worker.Func("t", "", func(context.Context, string) (string, error) { return "", nil })},
		`"a.b" is not allowed`:       {worker.Func("a.b", "", fine)},
		"registered twice":           {worker.Func("t", "", fine), worker.Func("t", "", fine)},
		"timeout must be positive":   {worker.Func("t", "", fine, worker.Timeout(0))},
		"no plugin":                  nil,
	} {
		if err := worker.RunOn(t.Context(), nil, served...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// compiledIn is what the team's own build of reel adds: a function, and a tool that also observes.
func compiledIn() []plugin.Factory {
	double := func(_ context.Context, in amount) (int, error) { return 2 * in.Cents, nil }
	manifest := plugin.Manifest{Name: "tally", Version: "1", Kind: plugin.KindTool, Subscribes: []events.Type{events.TypeTurnEnd}}
	return []plugin.Factory{
		worker.Func("double", "Doubles an amount.", double, worker.Timeout(7*time.Second), worker.Retries(5)).Factory(),
		plugin.Define(manifest, func(env plugin.Env, _ none) (tally, error) { return tally{env}, nil }),
	}
}

type tally struct{ env plugin.Env }

func (tally) Call(context.Context, plugin.ToolCall) (plugin.ToolResult, error) {
	return plugin.ToolResult{}, nil
}

func (t tally) Observe(_ context.Context, batch []events.Record) error {
	t.env.Log.Info("tallied " + batch[0].SessionID)
	return nil
}

func TestPluginsInATeamsOwnBinary(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t, asTeamBinary+"=1")
	site.Configure(harness.NewProvider(t, harness.Obey),
		harness.Entry{Name: "twice", Settings: "use: double, retries: 1"},
		harness.Entry{Name: "tally", Settings: "use: tally, description: Tallies., since: 2020-01-01"})
	self, err := os.Executable()
	must(t, err)
	server := site.StartCommand(exec.Command(self, "serve", "--listen", "127.0.0.1:0")).Serving()
	server.AwaitReady()
	expectReply(t, server.API, "s", `call twice {"cents":21}`, "42")
	tool := harness.Payloads[*events.Agent](server.Events("s"))[0].Tools[0]
	if tool.Description != "Doubles an amount." || tool.Timeout.String() != "7s" || tool.Retries != 1 || tool.Idempotent {
		t.Errorf("got %+v", tool)
	}
	server.AwaitLog("tallied s", 1)
}
