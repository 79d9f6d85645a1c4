//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestAForkOfAFailedCall(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	broken := harness.NewTool(t, "look", func(harness.Arrival) harness.Answer { return harness.Answer{Status: 500} })
	site.Configure(harness.NewProvider(t, harness.Obey), harness.With(broken, "idempotent: true, retries: 1"))
	recorded := site.Run("run", "--session", "s", "--json", "call look {}").Expect(0).Turn().Reply
	equal(t, "the failure, from the record", site.Run("fork", "s", "--at", "3", "--json").Expect(0).Turn().Reply, recorded)
	equal(t, "what if it had worked", site.Run("fork", "s", "--at", "7", "--result", "fine", "--json").Expect(0).Turn().Reply, "fine")
	equal(t, "attempts", broken.Count(), 2)
	site.Run("replay", "--all", "--against", "reel.yaml").Expect(0)
}

func TestAForkRunsNoToolUnlessAsked(t *testing.T) {
	t.Parallel()
	site, provider := harness.NewSite(t), harness.NewProvider(t, harness.Obey)
	pay := harness.NewTool(t, "pay", func(call harness.Arrival) harness.Answer {
		return harness.Answer{Body: fmt.Sprint("receipt ", call.Number)}
	})
	other := harness.NewProvider(t, func(*harness.Request) harness.Reply { return harness.Reply{Text: "the other model"} })
	site.Configure(provider, pay)
	site.Write("other.yaml", "plugins: {other: {"+other.Entry().Settings+"}}")
	site.Run("run", "--session", "s", `call pay {"to":"a","sum":1}`).Expect(0)
	site.Run("run", "--session", "s", `call pay {"to":"a","sum":1}`).Expect(0)
	log := site.Events("s")
	seq := func(kind events.Type) string {
		return fmt.Sprint(log[slices.IndexFunc(log, func(r events.Record) bool { return r.Type() == kind })].Seq)
	}
	fork := func(code int, at string, flags ...string) string {
		turn := site.Run(append([]string{"fork", "s", "--json", "--at", at}, flags...)...).Expect(code).Turn()
		return turn.Reply + turn.Error
	}

	for _, record := range log[:slices.IndexFunc(log, func(r events.Record) bool { return r.Type() == events.TypeTurnEnd })] {
		equal(t, "the reply of a fork at "+string(record.Type()), fork(0, fmt.Sprint(record.Seq)), "receipt 1")
	}
	message, twice := seq(events.TypeUserMessage), "call pay {\"sum\":1.0, \"to\":\"a\"}\ncall pay {\"to\":\"a\",\"sum\":1}"
	equal(t, "answers by occurrence", fork(0, message, "--message", twice), "receipt 1 | receipt 2")
	equal(t, "another result", fork(0, seq(events.TypeToolCall), "--result", "declined"), "declined")
	equal(t, "a message after the turn", fork(0, seq(events.TypeToolCall), "--message", `call pay {"to":"a","sum":1}`), "receipt 2")
	equal(t, "another model", fork(0, seq(events.TypeModelRequest), "--model", "other", "-c", "reel.yaml", "-c", "other.yaml"), "the other model")
	contains(t, fork(1, message, "--message", `call pay {"to":"b"}`, "--session", "miss"), "no recorded answer to pay", "--live-tools")
	contains(t, site.Run("run", "--session", "miss", `call pay {"to":"b"}`).Expect(1).Stderr, "no recorded answer to pay")
	contains(t, site.Run("fork", "s", "--at", message, "--result", "x").Expect(2).Stderr, "not a tool call")
	contains(t, site.Run("fork", "s", "--at", "999").Expect(2).Stderr, "has events 1 to")
	equal(t, "runs of the tool", pay.Count(), 2)

	equal(t, "with live tools", fork(0, message, "--message", `call pay {"to":"b"}`, "--live-tools", "--session", "live"), "receipt 3")
	if calls := pay.Arrivals(); calls[2].Header.Get("Idempotency-Key")[:32] == calls[0].Header.Get("Idempotency-Key")[:32] {
		t.Error("the fork's keys are its parent's")
	}
	equal(t, "the recorded parent", harness.Payloads[*events.Fork](site.Events("live"))[0].SessionID, "s")
	site.Audit()
}
