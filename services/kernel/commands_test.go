package kernel_test

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/kernel"
	"github.com/reel/reel/test/fleet"
)

func TestMain(m *testing.M) { natstest.Main(m) }

var lookup, refund = fleet.Idempotent("lookup"), fleet.Unsafe("refund")

func wantCode(t *testing.T, what string, err error, code protocol.Code) {
	t.Helper()
	if (code == "") != (err == nil) || err != nil && !protocol.Is(err, code) {
		t.Errorf("%s: got %v (%+v), want code %q", what, err, protocol.Refuse(err).Error, code)
	}
}

func wantStatus(t *testing.T, turn protocol.Turn, status events.Status) {
	t.Helper()
	if turn.Status != status {
		t.Fatalf("got %+v, want it %s", turn, status)
	}
}

func send(f *fleet.Fleet, id string, m client.Message) error {
	m.Content = "hello"
	_, err := f.Send(f.Context(), id, m)
	return err
}

func TestARepeatedCommandGetsTheFirstAnswer(t *testing.T) {
	t.Parallel()
	f := fleet.New(t)
	f.Process().Kernel()
	message := &api.Send{Agent: &f.Agent, Message: events.UserMessage{Content: "hello", Key: "m"}}
	for _, command := range []api.Command{{Send: message}, {Seq: 3, Cancel: &events.Cancel{Key: "c"}}} {
		command.SessionID = "s"
		first, err := f.Do(f.Context(), command)
		wantCode(t, "the command", err, "")
		stored := len(f.Records("s"))
		again, err := f.Do(f.Context(), command)
		wantCode(t, "its repeat", err, "")
		if again.Seq != first.Seq || again.Turn.Status != first.Turn.Status || len(f.Records("s")) != stored {
			t.Errorf("got %+v and then %+v", first, again)
		}
	}
}

func TestRefusedCommandsLeaveNoTrace(t *testing.T) {
	t.Parallel()
	f := fleet.New(t)
	f.Process().Kernel()
	wantCode(t, "the first message", send(f, "s", client.Message{User: "ada"}), "")
	before := len(f.Records("s"))

	f.Agent.System = "A change that must not be logged."
	wantCode(t, "another user", send(f, "s", client.Message{User: "bob"}), protocol.CodeConflict)
	wantCode(t, "a message that will not queue", send(f, "s", client.Message{Mode: events.ModeReject}), protocol.CodeConflict)
	_, err := f.Do(f.Context(), api.Command{SessionID: "s", Seq: 99, Cancel: &events.Cancel{Key: "c"}})
	wantCode(t, "cancelling another turn", err, protocol.CodeConflict)
	for _, keyless := range []api.Command{{SessionID: "s", Send: &api.Send{Agent: &f.Agent}}, {SessionID: "s", Cancel: &events.Cancel{}}} {
		_, err = f.Do(f.Context(), keyless)
		wantCode(t, "a command with no key", err, protocol.CodeInvalid)
	}
	_, err = f.Turn(f.Context(), "absent", 0)
	wantCode(t, "a session that does not exist", err, protocol.CodeNotFound)
	elsewhere := api.Commands((protocol.Partition("s") + 1) % protocol.Partitions)
	for what, body := range map[string]any{"the wrong partition": api.Command{SessionID: "s"}, "a bad id": api.Command{SessionID: "a.>"}, "no command": "text"} {
		_, err = f.Bus.Insist[api.Outcome](f.Context(), elsewhere, body)
		wantCode(t, what, err, protocol.CodeInvalid)
	}
	if after := len(f.Records("s")); after != before {
		t.Errorf("the log grew from %d to %d events", before, after)
	}
}

func TestOverloadRefusesOnlyWhatAddsARunningSession(t *testing.T) {
	t.Parallel()
	f := fleet.New(t)
	limit := func(n int) func(*kernel.Options) { return func(o *kernel.Options) { o.MaxRunning = n } }
	first := f.Process().Kernel(limit(3))
	for _, id := range []string{"a", "b", "c"} {
		f.Post(id, "hello")
	}
	wantCode(t, "a fourth session", send(f, "d", client.Message{}), protocol.CodeOverloaded)
	if records := f.Records("d"); len(records) > 0 {
		t.Errorf("the refused session has %d events", len(records))
	}

	first.Stop()
	f.Process().Kernel(limit(1)) // which adopts more than its limit
	for _, id := range []string{"a", "b", "c"} {
		wantCode(t, "a message for a running session", send(f, id, client.Message{}), "")
	}
	f.Process().Model(fleet.Obedient)
	natstest.Eventually(t, "there is room again", func() bool { return send(f, "d", client.Message{}) == nil })
}

func TestCancelStopsARunningTool(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, refund)
	started, stopped := make(chan bool, 1), make(chan error, 1)
	f.Process().Kernel().Model(fleet.Obedient).Tool(refund, func(ctx context.Context, _ plugin.ToolCall) (plugin.ToolResult, error) {
		started <- true
		<-ctx.Done()
		stopped <- ctx.Err()
		return plugin.ToolResult{}, ctx.Err()
	})
	f.Post("s", "call refund")
	natstest.Receive(t, started)
	outcome, err := f.Do(f.Context(), api.Command{SessionID: "s", Cancel: &events.Cancel{Key: "c"}})
	if err != nil || outcome.Turn.Status != events.Cancelled || len(outcome.Turn.Unknown) != 1 {
		t.Errorf("got %+v, %v", outcome, err)
	}
	if err := natstest.Receive(t, stopped); !strings.Contains(err.Error(), "canceled") {
		t.Errorf("the tool was stopped by %v", err)
	}
	wantStatus(t, f.Ask("s", "hello"), events.Completed)
	f.Check("s")
}

func TestAModelKeepsNoContextForASessionThatWaits(t *testing.T) {
	t.Parallel()
	wipe := fleet.Unsafe("wipe")
	wipe.Approve = true
	f := fleet.New(t, wipe)
	var remembered atomic.Bool
	memos := make(chan weak.Pointer[string], 100)
	f.Process().Kernel().Tool(wipe, fleet.OK).Model(func(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
		remembered.Store(call.Memo.Value != nil)
		memo := new("kept")
		call.Memo.Value = memo
		memos <- weak.Make(memo)
		return fleet.Obedient(ctx, call)
	})
	wantStatus(t, f.Ask("s", "call wipe"), events.Waiting)
	memo := natstest.Receive(t, memos)
	natstest.Eventually(t, "the worker lets go of the context", func() bool { // which an approval could otherwise overtake
		runtime.GC()
		return memo.Value() == nil
	})
	outcome, err := f.Do(f.Context(), api.Command{SessionID: "s", Approval: &events.Approval{Approved: true, Key: "k"}})
	wantCode(t, "approving", err, "")
	if wantStatus(t, f.Wait("s", outcome.Turn.Message), events.Completed); remembered.Load() {
		t.Error("the worker kept the context while the session waited")
	}
}

func TestAnApprovalWaitsForTheWorkerThatTheCallIsBoundTo(t *testing.T) {
	t.Parallel()
	bound, other := refund, refund
	bound.Approve, bound.Route, other.Route = true, "mine", "theirs"
	f := fleet.New(t, bound)
	f.Process().Kernel().Model(fleet.Obedient).Tool(other, func(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
		t.Error("the call ran under other settings")
		return fleet.OK(ctx, call)
	})
	wantStatus(t, f.Ask("s", "call refund"), events.Waiting)
	approve := api.Command{SessionID: "s", Approval: &events.Approval{Approved: true, Key: "a"}}
	_, err := f.Do(f.Context(), approve)
	wantCode(t, "with no such worker", err, protocol.CodeConflict)

	f.Process().Tool(bound, fleet.OK)
	natstest.Eventually(t, "the approval is taken", func() bool {
		_, err := f.Do(f.Context(), approve)
		return err == nil
	})
	wantStatus(t, f.Wait("s", 0), events.Completed)
}
