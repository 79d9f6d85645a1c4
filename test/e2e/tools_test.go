//go:build unix

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestBadCallsBecomeErrorResults(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	lookup, hidden := harness.NewTool(t, "lookup", harness.Returns("shipped")), harness.NewTool(t, "hidden", harness.Returns("oops"))
	config := harness.Config(obedient(t), harness.With(lookup, "parameters: {type: object, properties: {id: {type: string}}, required: [id]}"), hidden)
	site.Write("reel.yaml", strings.Replace(config, "[lookup, hidden]", "[lookup]", 1))
	server := site.Serve()
	for call, says := range map[string]string{
		`lookup {"id":`:              "not a valid JSON object",
		`lookup ["1"]`:               "not a valid JSON object",
		`lookup {"id":"1","id":"2"}`: "not a valid JSON object",
		`lookup {"id":1}`:            "schema",
		`lookup`:                     "schema",
		`lookpu {"id":"1"}`:          "Your tools are: lookup.",
		`*.> {}`:                     "There is no tool",
		`hidden {}`:                  "There is no tool",
	} {
		contains(t, server.Ask("s", "call "+call+"\ncall lookup {\"id\":\"1\"}").Reply, says, "| shipped")
	}
	equal(t, "calls of lookup", lookup.Count(), 8)
	equal(t, "calls of a tool that the agent does not list", hidden.Count(), 0)
	site.Audit()
}

func TestParallelResultsKeepCallOrder(t *testing.T) {
	gate := harness.NewGate(t)
	server := newSite(t, obedient(t), harness.NewTool(t, "slow", gate.Then("slow")), harness.NewTool(t, "quick", harness.Returns("quick"))).Serve()
	stream := server.Stream("s")
	server.Send("s", "call slow {}\ncall quick {}")
	gate.Await(1)
	stream.Until(events.TypeToolResult)
	gate.Open()
	replied(t, server.Await("s"), "slow | quick")
	results := harness.Payloads[*events.ToolResult](server.Events("s"))
	if quick, slow := results[0], results[1]; !slow.StartedAt.Before(slow.EndedAt) || !quick.EndedAt.Before(slow.EndedAt) {
		t.Errorf("the times are wrong: %+v, %+v", quick, slow)
	}
}

func TestOnlyIdempotentCallsAreRetried(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fail         func(harness.Arrival) harness.Answer
		settings     string
		calls        int
		says         string
		unknownCalls int
	}{
		"idempotent, dropped":   {dropping, "idempotent: true", 2, "done", 0},
		"idempotent, 503":       {unavailable, "idempotent: true", 2, "done", 0},
		"idempotent, timed out": {hanging, "idempotent: true, timeout: 5s", 2, "done", 0},
		"no retries":            {hanging, "idempotent: true, timeout: 5s, retries: 0", 1, "no answer within 5s", 0},
		"unsafe, dropped":       {dropping, "retries: 5", 1, "is unknown", 1},
		"unsafe, 503":           {unavailable, "retries: 5", 1, "503", 0},
		"unsafe, timed out":     {hanging, "timeout: 5s", 1, "is unknown", 1},
	} {
		t.Run(name, func(t *testing.T) {
			// The first call succeeds, so the one that fails finds a connection to reuse.
			tool := harness.NewTool(t, "act", func(call harness.Arrival) harness.Answer {
				if call.Number == 2 {
					return c.fail(call)
				}
				return harness.Answer{Body: "done"}
			})
			site := newSite(t, obedient(t), harness.With(tool, c.settings))
			server := site.Serve()
			replied(t, server.Ask("s", "call act {}"), "done")
			turn := server.Ask("s", "call act {}")
			contains(t, turn.Reply, c.says)
			equal(t, "unknown outcomes", len(turn.Unknown), c.unknownCalls)
			equal(t, "attempts", tool.Count()-1, c.calls)
			site.Run("replay", "s").Expect(0)
		})
	}
}

func dropping(harness.Arrival) harness.Answer { return harness.Answer{Drop: true} }

func unavailable(harness.Arrival) harness.Answer {
	return harness.Answer{Status: http.StatusServiceUnavailable}
}

func hanging(call harness.Arrival) harness.Answer {
	<-call.Context.Done()
	return dropping(call)
}

func TestConcurrencyLimitsOneTool(t *testing.T) {
	narrow, wide := harness.NewGate(t), harness.NewGate(t)
	limited := harness.NewTool(t, "limited", narrow.Then("l"))
	server := newSite(t, obedient(t), harness.With(limited, "concurrency: 2"), harness.NewTool(t, "free", wide.Then("f"))).Serve()
	server.Send("s", strings.Repeat("call limited {}\n", 5)+strings.Repeat("call free {}\n", 20))
	narrow.Await(2)
	wide.Await(20)
	equal(t, "calls at once", limited.Count(), 2)
	narrow.Open()
	wide.Open()
	replied(t, server.Await("s"), strings.Repeat("l | ", 5)+strings.Repeat("f | ", 19)+"f")
}

// lingering is a tool whose background child holds a connection to the gate for as long as it lives.
func lingering(t *testing.T, gate *harness.Gate) (harness.Entry, *harness.Tool) {
	witness := harness.NewTool(t, "witness", gate.Then(""))
	port := witness.URL[strings.LastIndex(witness.URL, ":")+1:]
	script := `(trap "" TERM; exec 3<>/dev/tcp/127.0.0.1/` + port + `; printf "GET / HTTP/1.0\r\n\r\n" >&3; cat <&3) & wait`
	return harness.Entry{Name: "work", Settings: "use: command, command: [" + testenv.Program(t, "bash") + ", -c, '" + script + "']"}, witness
}

func TestCtrlCCancelsTheTurnAndEndsTheProcessGroup(t *testing.T) {
	gate := harness.NewGate(t)
	work, witness := lingering(t, gate)
	site := newSite(t, obedient(t), work)
	run := site.Start("run", "--session", "s", "--json", "call work {}")
	gate.Await(1)
	run.Signal(os.Interrupt)
	turn := run.Wait().Expect(1).Turn()
	equal(t, "the turn", turn.Status, events.Cancelled)
	equal(t, "unknown outcomes", len(turn.Unknown), 1)
	harness.Eventually(t, "the tool's child ends", func() bool { return witness.Arrivals()[0].Context.Err() != nil })
	replied(t, site.Run("run", "--session", "s", "--json", "next").Expect(0).Turn(), "you said: next")
	site.Audit()
}

func TestATimeoutEndsTheProcessGroup(t *testing.T) {
	work, witness := lingering(t, harness.NewGate(t))
	server := newSite(t, obedient(t), harness.With(work, "timeout: 5s")).Serve()
	contains(t, server.Ask("s", "call work {}").Reply, "no answer within 5s")
	harness.Eventually(t, "the tool's child ends", func() bool { return witness.Arrivals()[0].Context.Err() != nil })
}
