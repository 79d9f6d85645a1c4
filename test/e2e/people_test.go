//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func awaitEvent[P events.Payload](t *testing.T, server *harness.Server, session string, count int) {
	t.Helper()
	harness.Eventually(t, "the event is logged", func() bool { return len(harness.Payloads[P](server.Events(session))) >= count })
}

func TestASteeringMessageGetsTheTurnThatItJoined(t *testing.T) {
	gate := harness.NewGate(t)
	site := newSite(t, hesitant(t, gate))
	server := site.Serve()
	first := server.Send("s", "hold")
	gate.Await(1)
	contains(t, site.Run("run", "--session", "s", "--mode", "reject", "never").Expect(1).Stderr, "turn in progress")
	contains(t, site.Run("run", "--mode", "rush", "never").Expect(2).Stderr, "steer")
	run := site.Start("run", "--session", "s", "--mode", "steer", "left")
	awaitEvent[*events.UserMessage](t, server, "s", 2)
	const right, key = `{"content":"right","mode":"steer"}`, "Idempotency-Key: right"
	server.Post("/v1/sessions/s/messages", right, key).Expect(http.StatusAccepted)
	gate.Open()

	turn := server.Post("/v1/sessions/s/messages?wait=true", right, key).Expect(http.StatusOK).Turn()
	replied(t, turn, "you said: right")
	equal(t, "the turn's message", turn.Message, first.Message)
	equal(t, "the output", run.Wait().Expect(0).Stdout, "you said: right\n")
	equal(t, "turns", len(harness.Payloads[*events.TurnEnd](server.Events("s"))), 1)
	site.Audit()
}

func TestAnInterruptKeepsWhatWasStreamed(t *testing.T) {
	gate := harness.NewGate(t)
	provider := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Number == 1 {
			return harness.Reply{Text: "so far", Pause: gate}
		}
		return harness.Reply{Text: "after " + r.Messages[1].Content}
	})
	site := newSite(t, provider)
	server := site.Serve()
	run := site.Start("run", "--session", "s", "go")
	harness.Eventually(t, "the text is streamed", func() bool { return run.Stdout() == "so far" })
	replied(t, server.Post("/v1/sessions/s/messages?wait=true", `{"content":"stop","mode":"interrupt"}`).Expect(http.StatusOK).Turn(), "after so far")
	equal(t, "the output", run.Wait().Expect(1).Stdout, "so far\n")
	contains(t, site.Run("show", "s").Expect(0).Stdout, "model_partial      so far", "(interrupt) stop")
	site.Audit()
}

func TestAnInterruptGoesAheadOfTheQueue(t *testing.T) {
	gate := harness.NewGate(t)
	server := newSite(t, hesitant(t, gate)).Serve()
	server.Send("s", "hold")
	gate.Await(1)
	server.Send("s", "queued")
	replied(t, server.Post("/v1/sessions/s/messages?wait=true", `{"content":"urgent","mode":"interrupt"}`).Expect(http.StatusOK).Turn(), "you said: urgent")
	replied(t, server.Await("s"), "you said: queued")
}

func TestCancelReturnsOnceTheChildrenHaveEnded(t *testing.T) {
	gate := harness.NewGate(t)
	provider := hesitant(t, gate)
	site := newSite(t, provider)
	site.Write("reel.yaml", fmt.Sprintf("plugins:\n  model: {%s}\nagents:\n  default: {model: model, tools: [helper]}\n  helper: {model: model, description: Helps.}\n",
		provider.Entry().Settings))
	server := site.Serve()
	for i, cancel := range []func(id string) protocol.Turn{
		func(id string) protocol.Turn {
			return server.Post("/v1/sessions/"+id+"/cancel", "").Expect(http.StatusOK).Turn()
		},
		func(id string) protocol.Turn { return site.Run("cancel", id, "--json").Expect(0).Turn() },
	} {
		id := fmt.Sprint("s", i)
		server.Send(id, `call helper {"task":"hold"}`)
		gate.Await(i + 1)
		equal(t, "the status", cancel(id).Status, events.Cancelled)
		child := harness.Payloads[*events.ToolCall](server.Events(id))[0].Child
		equal(t, "the child's status", server.Get("/v1/sessions/"+child).Turn().Status, events.Cancelled)
	}
	contains(t, site.Run("sessions", "--json").Expect(0).Stdout, `"parent": "s0"`)
}

func TestFeedback(t *testing.T) {
	site := newSite(t, obedient(t))
	server := site.Serve()
	server.Ask("s", "hi")
	for body, want := range map[string]string{`{}`: "empty", `{"rating":5}`: "-1 to 1", `{"rating":"good"}`: "a number", `{"seq":99,"rating":0}`: "no event 99"} {
		contains(t, string(server.Post("/v1/sessions/s/feedback", body).Expect(http.StatusBadRequest).Body), want)
	}
	server.Post("/v1/sessions/other/feedback", `{"rating":1}`).Expect(http.StatusNotFound)
	for range 2 {
		server.Post("/v1/sessions/s/feedback", `{"seq":6,"rating":0,"comment":"dull"}`, "Idempotency-Key: k").Expect(http.StatusOK)
	}
	site.Run("feedback", "s", "--rating", "NaN").Expect(2)
	site.Run("feedback", "s", "--rating", "-1", "--correction", "Hello.").Expect(0)
	equal(t, "feedback events", len(harness.Payloads[*events.Feedback](server.Events("s"))), 2)
	contains(t, site.Run("show", "s").Stdout, "#6 by api: rating 0, dull", "rating -1", "correction: Hello.")
	site.Audit()
}

func TestAnApprovalOutlivesACrashAndANewConfig(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		provider, refund := obedient(t), harness.NewTool(t, "refund", harness.Returns("refunded"))
		site.Write("reel.yaml", harness.Config(provider, refund)+"    approve: [refund]\n")
		server := site.Serve()
		pending := server.Ask("s", "call refund {\"cents\":1}\ncall refund "+`{"z": 12345678901234567890.10, "a": "\u00e9"}`).Pending
		server.Kill()

		site.Write("reel.yaml", harness.Config(provider, refund, harness.NewTool(t, "other", harness.Returns("")))+"    system: New.\n")
		server = site.Serve()
		equal(t, "refunds before the approval", refund.Count(), 0)
		approve := fmt.Sprintf(`{"call":%d,"reason":"checked"}`, pending[1].Seq)
		equal(t, "the status", server.Post("/v1/sessions/s/approve?wait=true", approve).Expect(http.StatusOK).Turn().Status, events.Waiting)
		server.Post("/v1/sessions/s/approve", approve).Expect(http.StatusConflict)
		contains(t, server.Post("/v1/sessions/s/deny?wait=true", "").Expect(http.StatusOK).Turn().Reply, "denied it. | refunded")
		equal(t, "refunds", refund.Count(), 1)
		equal(t, "the arguments", string(refund.Arrivals()[0].Body), `{"z":12345678901234567890.10,"a":"é"}`)
		equal(t, "the key", refund.Arrivals()[0].Header.Get("Idempotency-Key"), pending[1].Key)
		site.Audit()
	})
}

func TestAnApprovalExpiresAcrossARestart(t *testing.T) {
	provider, refund := obedient(t), harness.NewTool(t, "refund", harness.Returns("refunded"))
	site := newSite(t, provider)
	site.Write("reel.yaml", harness.Config(provider, refund)+"    approve: [refund]\n    approval_timeout: 2s\n")
	server := site.Serve()
	server.Ask("s", "call refund {}")
	expires := harness.Payloads[*events.ApprovalRequested](server.Events("s"))[0].ExpiresAt
	server.Kill()
	time.Sleep(time.Until(expires))

	server = site.Serve()
	awaitEvent[*events.TurnEnd](t, server, "s", 1) // reading the log wakes no kernel
	contains(t, server.Await("s").Reply, "nobody approved it in time")
	server.Post("/v1/sessions/s/approve", "").Expect(http.StatusConflict)
	equal(t, "refunds", refund.Count(), 0)
	site.Audit()
}

func TestAProbeSettlesAnUnknownOutcome(t *testing.T) {
	refund := harness.NewTool(t, "refund", func(harness.Arrival) harness.Answer { return harness.Answer{Drop: true} })
	ledger := harness.NewTool(t, "ledger", harness.Returns(`{"outcome":"succeeded","result":"R-7"}`))
	site := newSite(t, obedient(t), harness.With(refund, `probe_url: "`+ledger.URL+`"`), harness.Entry{
		Name:     "mail",
		Settings: `use: command, command: [sh, -c, 'kill -9 $$'], probe: [sh, -c, 'printf ''{"outcome":"failed","result":"%s"}'' "$REEL_SESSION_ID"']`,
	})
	for tool, want := range map[string]string{"refund": "R-7", "mail": "mail"} {
		turn := site.Run("run", "--json", "--session", tool, "call "+tool+" {}").Expect(0).Turn()
		equal(t, "unsettled calls", len(turn.Unknown), 0)
		settled := harness.Payloads[*events.ToolSettled](site.Events(tool))[0]
		equal(t, "the finding", fmt.Sprint(settled.Content, settled.Failed), fmt.Sprint(want, tool == "mail"))
	}
	equal(t, "refunds", refund.Count(), 1)
	equal(t, "the probe's key", ledger.Arrivals()[0].Header.Get("Idempotency-Key"), refund.Arrivals()[0].Header.Get("Idempotency-Key"))
	site.Audit()
}
