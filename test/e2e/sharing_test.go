//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/reel/reel/test/harness"
)

func TestTwoRunsShareADataDirectory(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]int{"the host leaves first": {0, 1}, "the host leaves last": {1, 0}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := harness.NewSite(t)
			var gates []*harness.Gate
			var tools []*harness.Tool
			var runs []*harness.Process
			for i := range 2 { // the first to start hosts the server
				gate, config := harness.NewGate(t), fmt.Sprintf("team%d.yaml", i)
				tool := harness.NewTool(t, "refund", gate.Then("refunded by "+config))
				site.Write(config, harness.Config(obedient(t), tool))
				gates, tools, runs = append(gates, gate), append(tools, tool), append(runs, site.Start("run", "-c", config, "--json", "call refund {}"))
				gate.Await(1)
			}
			for _, i := range order {
				gates[i].Open()
				replied(t, runs[i].Wait().Expect(0).Turn(), fmt.Sprintf("refunded by team%d.yaml", i))
			}
			for _, tool := range tools {
				equal(t, "refunds", tool.Count(), 1)
			}
			site.Audit()
		})
	}
}

func TestManyRunsStartAtOnce(t *testing.T) {
	refund := harness.NewTool(t, "refund", func(call harness.Arrival) harness.Answer { return harness.Answer{Body: string(call.Body)} })
	site := newSite(t, obedient(t), refund)
	var runs []*harness.Process
	for i := range 6 {
		runs = append(runs, site.Start("run", "--json", fmt.Sprintf(`call refund {"n":%d}`, i)))
	}
	for i, run := range runs {
		replied(t, run.Wait().Expect(0).Turn(), fmt.Sprintf(`{"n":%d}`, i))
	}
	equal(t, "refunds", refund.Count(), len(runs))
	site.Audit()
}

func TestARunBesideAServerKeepsItsOwnTools(t *testing.T) {
	site := newSite(t, obedient(t), harness.NewTool(t, "refund", harness.Returns("the server's")))
	site.Write("mine.yaml", harness.Config(obedient(t), harness.NewTool(t, "refund", harness.Returns("mine"))))
	server := site.Serve()
	replied(t, site.Run("run", "-c", "mine.yaml", "--json", "call refund {}").Expect(0).Turn(), "mine")
	replied(t, server.Ask("s", "call refund {}"), "the server's")
	site.AwaitWorkers("kernel", "gateway", "refund")
}
