//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

// backtest runs one against reel.yaml with a change on top, and returns the sessions of each kind.
func backtest(site *harness.Site, change string, flags ...string) map[protocol.DivergenceKind][]string {
	site.Write("candidate.yaml", "include: [reel.yaml]\n"+change)
	var report protocol.ReplayReport
	result := site.Run(append([]string{"replay", "--all", "--against", "candidate.yaml", "--json"}, flags...)...)
	result.Decode(&report)
	result.Expect(min(len(report.Diverged), 1))
	kinds := map[protocol.DivergenceKind][]string{}
	for _, d := range report.Diverged {
		kinds[d.Kind] = append(kinds[d.Kind], d.SessionID)
	}
	return kinds
}

// checkBacktests tries changes on a site that holds the airline conversations.
func (a *airline) checkBacktests(site *harness.Site) {
	calling := func(tool, argument string) string {
		var ids []string
		for _, c := range a.all {
			if slices.ContainsFunc(c.messages, func(m harness.Message) bool {
				return len(m.ToolCalls) > 0 && m.ToolCalls[0].Function.Name == tool && strings.Contains(m.ToolCalls[0].Function.Arguments, argument)
			}) {
				ids = append(ids, c.id)
			}
		}
		if slices.Sort(ids); len(ids) == 0 {
			a.t.Fatalf("nobody calls %s with %s", tool, argument)
		}
		return fmt.Sprint(ids)
	}
	equal(a.t, "kinds flagged under the same config", len(backtest(site, "")), 0)
	equal(a.t, "flagged by an approval", fmt.Sprint(backtest(site, "agents: {default: {approve: [cancel_reservation]}}")), "map[decision:"+calling("cancel_reservation", "")+"]")
	stricter := backtest(site, "plugins: {update_reservation_flights: {parameters: {properties: {cabin: {enum: [economy, basic_economy]}}}}}")
	equal(a.t, "decisions under a stricter schema", fmt.Sprint(stricter[protocol.DivergedDecision]), calling("update_reservation_flights", `"business"`))
	equal(a.t, "inputs under a new prompt", len(backtest(site, "agents: {default: {system: Be kind.}}")[protocol.DivergedInput]), 120)
}

func TestABacktestGatesAChange(t *testing.T) {
	t.Parallel()
	site, provider := harness.NewSite(t), harness.NewProvider(t, harness.Obey)
	pay := harness.NewTool(t, "pay", harness.Returns("paid"))
	site.Configure(provider, pay)
	site.Run("run", "--session", "a", `call pay {"sum":1}`).Expect(0)
	site.Run("run", "--session", "b", "hello").Expect(0)
	site.Write("asks.yaml", "include: [reel.yaml]\nagents: {default: {approve: [pay]}}")
	site.Write("prompt.yaml", "include: [reel.yaml]\nagents: {default: {system: Be kind.}}")

	both := site.Run("replay", "--all", "--against", "asks.yaml", "--against", "prompt.yaml", "--junit", "report.xml").Expect(1).Stdout
	for _, text := range []string{"1 session: pay now needs approval (decision)", `+ pay waits for approval: {"sum":1}`, "2 sessions: the system prompt changed", "CANDIDATE"} {
		contains(t, both, text)
	}
	site.Run("replay", "--all", "--against", "prompt.yaml", "--fail-on", "decision").Expect(0)
	contains(t, site.Run("replay", "--all", "--user", "nobody", "--against", "asks.yaml").Expect(1).Stderr, "no session matches")
	equal(t, "model calls", provider.Count(), 3)

	var report protocol.ReplayReport
	site.Run("replay", "--all", "--against", "prompt.yaml", "--live", "--json").Expect(1).Decode(&report)
	if live := report.Live; live.Steps != 3 || live.ChangedCalls != 0 || live.Similarity != 1 || live.Candidate.Usage.Input != 30 {
		t.Errorf("the live report is %+v", live)
	}
	equal(t, "tool calls", pay.Count(), 1)
}

// gatekeeper is a hook in a plugin directory, which denies a sum of 7.
const gatekeeper = `#!/bin/sh
while read -r line; do
  id=${line#*\"id\":}; id=${id%%[,\}]*}
  case $line in
    *'"method":"advise"'*'sum\":7}'*) echo "{\"id\":$id,\"result\":{\"verdict\":\"deny\"}}" ;;
    *) echo "{\"id\":$id,\"result\":{}}" ;;
  esac
done
`

var fleetSessions = flag.Int("backtest-sessions", 1000, "how many sessions the fleet backtests")

func TestAFleetSharesABacktest(t *testing.T) {
	t.Parallel()
	sessions := *fleetSessions
	if testing.Short() {
		sessions /= 5
	}
	site := harness.NewSite(t, "REEL_NATS="+harness.StartNATS(t).ClientURL())
	pay := harness.NewTool(t, "pay", harness.Returns("paid"))
	site.Configure(harness.NewProvider(t, harness.Obey), harness.With(pay, "idempotent: true"))
	live := site.Serve("kernel", "model-worker", "tool-worker", "recorder", "gateway")
	var clients errgroup.Group
	clients.SetLimit(200)
	for i := range sessions {
		clients.Go(func() error {
			_, err := live.TryAsk(t.Context(), fmt.Sprint("s", i), fmt.Sprintf(`call pay {"sum":%d}`, i%10))
			return err
		})
	}
	if err := clients.Wait(); err != nil {
		t.Fatal(err)
	}

	// Only the dry-run worker knows the new schema and the hook.
	if err := os.MkdirAll(filepath.Join(site.Dir, "plugins", "gate"), 0o700); err != nil {
		t.Fatal(err)
	}
	site.Write("plugins/gate/manifest.json", `{"name": "gate", "version": "1", "kind": "hook", "points": ["call"], "command": ["sh", "gate.sh"]}`)
	site.Write("plugins/gate/gate.sh", gatekeeper)
	site.Write("dry.yaml", "include: [reel.yaml]\nplugins: {gate: {use: gate}, pay: {parameters: {properties: {sum: {maximum: 8}}}}}")
	site.Write("candidate.yaml", "include: [reel.yaml]\nexternal: [gate]\nagents: {default: {hooks: [gate]}}")
	site.Serve("tool-worker", "--dry-run", "-c", "dry.yaml")
	doomed := site.Serve("replayer")
	site.Serve("replayer")
	backtest := []string{"replay", "--all", "--against", "candidate.yaml", "--json", "--status", "completed", "--text", "pay"}
	local := site.Run(backtest...).Expect(1)

	shared := site.Start(append(backtest, "--fleet")...)
	harness.Eventually(t, "the job to get under way", func() bool { return shared.Exited() || strings.Contains(shared.Stderr(), " of ") })
	doomed.Kill()
	equal(t, "a live turn meanwhile", live.Ask("meanwhile", "hello").Status, events.Completed)
	if shared.Wait().Expect(1).Stdout != local.Stdout {
		t.Error("the fleet's report is not the local one")
	}
	var report protocol.ReplayReport
	local.Decode(&report)
	groups := report.Groups()
	equal(t, "the refused calls", fmt.Sprint(groups[0][0].Cause, len(groups[0]), report.Sessions), fmt.Sprint("pay is now refused", sessions/5, sessions))
	equal(t, "tool calls", pay.Count(), sessions)
}
