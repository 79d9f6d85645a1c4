package kernel_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

func TestOnlyTheRightWorkerSpeaksForACall(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, lookup, refund)
	f.Process().Kernel().Model(fleet.Obedient)
	f.Post("s", "call refund lookup")
	natstest.Eventually(t, "the calls are open", func() bool { return len(f.Find("s", events.TypeToolCall)) == 2 })
	call := f.Find("s", events.TypeToolCall)[0].Seq

	tool := func(name string) protocol.Address { return protocol.Address{Kind: plugin.KindTool, Name: name} }
	result, lost := &events.ToolResult{Content: "refunded", Unknown: true}, &events.AttemptFailed{Error: events.Failure{Kind: events.KindNetwork}}
	for _, step := range []struct {
		what   string
		from   protocol.Address
		report protocol.Report
		want   protocol.Code
	}{
		{"another tool's result", tool("lookup"), protocol.Report{Result: result}, protocol.CodeClosed},
		{"another tool's fetch", tool("lookup"), protocol.Report{Fetch: &protocol.Fetch{}}, protocol.CodeClosed},
		{"a model of the same name", protocol.Address{Kind: plugin.KindModel, Name: "refund"}, protocol.Report{Claim: true, Nonce: "m"}, protocol.CodeClosed},
		{"an empty report", tool("refund"), protocol.Report{}, protocol.CodeInvalid},
		{"the first claim", tool("refund"), protocol.Report{Claim: true, Nonce: "first"}, ""},
		{"its repeat", tool("refund"), protocol.Report{Claim: true, Nonce: "first"}, ""},
		{"a second claim", tool("refund"), protocol.Report{Claim: true, Nonce: "second"}, protocol.CodeClosed},
		{"the loser's result", tool("refund"), protocol.Report{Result: result, Nonce: "second"}, protocol.CodeClosed},
		{"the loser's failure", tool("refund"), protocol.Report{Failed: lost, Nonce: "second"}, protocol.CodeClosed},
		{"the winner's failure", tool("refund"), protocol.Report{Failed: lost, Nonce: "first"}, ""},
		{"a claim after that", tool("refund"), protocol.Report{Claim: true, Nonce: "first"}, protocol.CodeClosed},
		{"another tool's late result", tool("lookup"), protocol.Report{Result: result, Nonce: "first"}, protocol.CodeClosed},
		{"the winner's late result", tool("refund"), protocol.Report{Result: result, Nonce: "first"}, ""},
	} {
		step.report.Ref = protocol.Ref{SessionID: "s", Seq: call, Attempt: 1}
		_, err := f.Bus.Insist[protocol.Receipt](f.Context(), step.from.Report(protocol.Partition("s")), &step.report)
		wantCode(t, step.what, err, step.want)
	}
	var got []string
	for _, r := range f.Records("s") {
		if r.Cause == call {
			got = append(got, string(r.Type())+" by "+r.Actor)
		}
	}
	want := "tool_started by tool:refund, attempt_failed by tool:refund, tool_result by kernel, tool_settled by tool:refund"
	if strings.Join(got, ", ") != want {
		t.Errorf("the log has %q", got)
	}
	f.Check("s")
}

func TestWorkThatNobodyServesFailsAndSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	absent := refund
	absent.Timeout = events.Duration(time.Second)
	f := fleet.New(t, absent)
	f.Process().Kernel().Model(fleet.Obedient)
	wantStatus(t, f.Ask("s", "call refund"), events.Completed)
	result := f.Find("s", events.TypeToolResult)[0].Payload.(*events.ToolResult)
	if !result.IsError || result.Unknown || !strings.Contains(result.Content, `no worker served tool "refund"`) {
		t.Errorf("got %+v", result)
	}
	f.Check("s")
}

func TestALostOfferIsMadeAgain(t *testing.T) {
	t.Parallel()
	f := fleet.New(t)
	p := f.Process().Kernel().Model(fleet.Obedient)
	lost := make(chan bool, 1)
	p.Tap(func(subject string, _ []byte) natstest.Fate {
		if strings.Contains(subject, ".work.") && len(lost) == 0 {
			lost <- true
			return natstest.Drop
		}
		return natstest.Pass
	})
	wantStatus(t, f.Ask("s", "hello"), events.Completed)
	natstest.Receive(t, lost)
}

func TestALongCallIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	f, gate := fleet.New(t, lookup, refund), fleet.NewGate()
	f.Process().Kernel().Model(fleet.Obedient)
	for range 4 { // an offer that is made again would most likely reach another
		f.Process().Tool(lookup, gate.Run).Tool(refund, gate.Run)
	}
	message := f.Post("s", "call lookup lookup refund")
	for range 3 {
		natstest.Receive(t, gate.Entered)
	}
	time.Sleep(protocol.Silence + 2*protocol.BeatEvery)
	gate.Open()
	turn := f.Wait("s", message)
	if again := len(gate.Entered); again > 0 || turn.Status != events.Completed || len(turn.Unknown) > 0 {
		t.Errorf("%d calls ran again, and the turn is %+v", again, turn)
	}
}

func TestTheKernelEndsAnAttemptThatItsWorkerDoesNotTimeOut(t *testing.T) {
	t.Parallel()
	hasty := refund
	hasty.Timeout = events.Duration(time.Millisecond)
	f, gate := fleet.New(t, hasty), fleet.NewGate()
	f.Process().Kernel().Model(fleet.Obedient).Tool(refund, gate.Run)
	if turn := f.Ask("s", "call refund"); len(turn.Unknown) != 1 {
		t.Fatalf("got %+v", turn)
	}
	gate.Open()
	natstest.Eventually(t, "the late result settles it", func() bool { return len(f.Find("s", events.TypeToolSettled)) == 1 })
	f.Check("s")
}

func TestLargeArgumentsAndResultsCrossWhole(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, refund)
	large := `{"text":"` + strings.Repeat("é", 1<<20) + `"}`
	f.Process().Kernel().Tool(refund, func(_ context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
		return plugin.ToolResult{Content: string(call.Arguments)}, nil
	}).Model(func(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
		if len(call.Messages) == 1 {
			return events.ModelResponse{Calls: []events.Call{{Name: "refund", Arguments: large}}}, nil
		}
		return events.ModelResponse{Text: call.Messages[2].Content}, nil
	})
	if turn := f.Ask("s", "hello"); turn.Reply != large {
		t.Errorf("got %d bytes (%s), want %d", len(turn.Reply), turn.Error, len(large))
	}
}
