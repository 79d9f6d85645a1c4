//go:build unix

package e2e

import (
	"net/http"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// crashAndResume kills the server while a call of session "s" is at the gate, and returns its successor once the turn has moved on.
func crashAndResume(t *testing.T, site *harness.Site, gate *harness.Gate, message string) *harness.Server {
	server := site.Serve()
	server.Send("s", message)
	gate.Await(1)
	server.Kill()
	gate.Open()
	restarted := time.Now()
	server = site.Serve()
	server.Await("s")
	t.Logf("the turn was over %s after the restart", time.Since(restarted).Round(time.Millisecond))
	return server
}

func TestKillDuringAModelCall(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		gate := harness.NewGate(t)
		provider := hesitant(t, gate)
		site.Configure(provider)
		replied(t, crashAndResume(t, site, gate, "hold").Await("s"), "you said: hold")
		requests := provider.Arrivals()
		equal(t, "requests", len(requests), 2)
		equal(t, "the repeated request", string(requests[1].Body), string(requests[0].Body))
		site.Audit()
	})
}

func TestKillDuringAnUnsafeCall(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		gate := harness.NewGate(t)
		refund := harness.NewTool(t, "refund", gate.Then("refunded"))
		site.Configure(obedient(t), refund)
		server := crashAndResume(t, site, gate, "call refund {}")
		turn := server.Await("s")
		contains(t, turn.Reply, "outcome of this call is unknown")
		if len(turn.Unknown) != 1 || turn.Unknown[0].Key != refund.Arrivals()[0].Header.Get("Idempotency-Key") {
			t.Errorf("the turn does not list the call with its key: %+v", turn)
		}

		equal(t, "asking again", server.Ask("s", "call refund {}").Status, events.Waiting)
		turn = server.Post("/v1/sessions/s/resolve?wait=true", `{"outcome":"succeeded","result":"R-7"}`).Expect(http.StatusOK).Turn()
		contains(t, turn.Reply, "succeeded", "R-7")
		equal(t, "refunds", refund.Count(), 1)
		site.Audit()
	})
}

func TestKillDuringAnIdempotentCall(t *testing.T) {
	gate := harness.NewGate(t)
	lookup := harness.NewTool(t, "lookup", gate.Then("shipped"))
	site := newSite(t, obedient(t), harness.With(lookup, "idempotent: true"))
	replied(t, crashAndResume(t, site, gate, "call lookup {}").Await("s"), "shipped")
	calls := lookup.Arrivals()
	equal(t, "the second call's key", calls[1].Header.Get("Idempotency-Key"), calls[0].Header.Get("Idempotency-Key"))
}

func TestTheNextRunFinishesAKilledRunsTurn(t *testing.T) {
	gate := harness.NewGate(t)
	site := newSite(t, hesitant(t, gate))
	run := site.Start("run", "--session", "s", "hold")
	gate.Await(1)
	run.Kill()
	gate.Open()
	equal(t, "the output", site.Run("run", "--session", "s", "next").Expect(0).Stdout, "you said: next\n")
	ends := harness.Payloads[*events.TurnEnd](site.Events("s"))
	if len(ends) != 2 || ends[0].Status != events.Completed {
		t.Errorf("the killed turn did not complete: %+v", ends[0])
	}
}

func TestSIGTERMFinishesAStartedCall(t *testing.T) {
	gate := harness.NewGate(t)
	refund := harness.NewTool(t, "refund", gate.Then("refunded"))
	site := newSite(t, obedient(t), refund)
	server := site.Serve()
	server.Send("s", "call refund {}")
	gate.Await(1)
	server.Signal(syscall.SIGTERM)
	server.AwaitLog("draining", 1)
	gate.Open()
	server.Wait().Expect(0)
	replied(t, site.Serve().Await("s"), "refunded")
	equal(t, "refunds", refund.Count(), 1)
}

func TestRunFinishesItsTurnWhenItsReaderLeaves(t *testing.T) {
	gate := harness.NewGate(t)
	site := newSite(t, obedient(t), harness.NewTool(t, "first", gate.Then("1")), harness.NewTool(t, "second", gate.Then("2")))
	pipeline := site.StartCommand(exec.Command("sh", "-c", `"$0" run --session s "$1" 2>&1 | (head -n 2; exec <&-; echo left >&2)`,
		harness.Binary(t), "call first {}\ncall second {}"))
	pipeline.AwaitLog("left", 1)
	gate.Open()
	pipeline.Wait()
	contains(t, site.Run("show", "s").Expect(0).Stdout, "1 | 2", "completed")
}

func TestSIGTERMOrAClosedTerminalLeavesARunsTurnToTheNext(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sent.String(), func(t *testing.T) {
			if signal.Ignored(sent) {
				t.Skip("the tests run under nohup, so reel would ignore the signal too")
			}
			gate := harness.NewGate(t)
			refund := harness.NewTool(t, "refund", gate.Then("refunded"))
			site := newSite(t, obedient(t), refund)
			run := site.Start("run", "--session", "s", "call refund {}")
			gate.Await(1)
			run.Signal(sent)
			run.AwaitLog("the turn is not over", 1)
			gate.Open()
			run.Wait().Expect(1)
			replied(t, site.Serve().Await("s"), "refunded")
			equal(t, "refunds", refund.Count(), 1)
		})
	}
}
