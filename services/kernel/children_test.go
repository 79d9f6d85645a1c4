package kernel_test

import (
	"context"
	"encoding/json/jsontext"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

// team returns a fleet whose agent also has itself as the tool "peer".
func team(t *testing.T, adjust func(*events.Agent), tools ...events.Tool) *fleet.Fleet {
	f := fleet.New(t, append(tools, events.Tool{
		Name: "peer", Parameters: jsontext.Value(`{"type":"object"}`), Plugin: "peer", Agent: true,
	})...)
	f.Agent.MaxDepth = 2
	adjust(&f.Agent)
	peer := f.Agent
	peer.Name, f.Agent.Team = "peer", []*events.Agent{&peer}
	return f
}

// delegating answers "ask N TASK" with N calls of peer, a tool's result by repeating it, and the rest like fleet.Obedient.
func delegating(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	response, err := fleet.Obedient(ctx, call)
	last := call.Messages[len(call.Messages)-1]
	if rest, ok := strings.CutPrefix(last.Content, "ask "); ok {
		for range rest[0] - '0' {
			response.Calls = append(response.Calls, events.Call{Name: "peer", Arguments: `{"task":"` + rest[2:] + `"}`})
		}
	} else if last.Role == events.RoleTool {
		response.Text = "got " + last.Content
	}
	return response, err
}

func childrenOf(f *fleet.Fleet, id string) (children []string) {
	for _, call := range f.Find(id, events.TypeToolCall) {
		children = append(children, call.Payload.(*events.ToolCall).Child)
	}
	return children
}

func order(t *testing.T, f *fleet.Fleet, command api.Command) protocol.Turn {
	t.Helper()
	turn, err := f.Await(f.Context(), command.SessionID, func() (api.Outcome, error) { return f.Do(f.Context(), command) })
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

func TestChildrenRunAtOnceAndSurviveTheirKernel(t *testing.T) {
	t.Parallel()
	work, gate := fleet.Unsafe("work"), fleet.NewGate()
	f := team(t, func(*events.Agent) {}, work)
	f.Process().Model(delegating).Tool(work, gate.Run)
	first := f.Process().Kernel()
	message := f.Post("s", "ask 2 call work")
	<-gate.Entered
	<-gate.Entered
	first.Crash()
	f.Process().Kernel()
	gate.Open()

	if turn := f.Wait("s", message); turn.Reply != "got got ok" || len(gate.Entered) > 0 {
		t.Errorf("the turn is %+v, after %d further runs", turn, len(gate.Entered))
	}
	if spent := f.Check("s").Spent; spent.Steps != 6 || spent.Tokens != 66 {
		t.Errorf("the parent counts %+v, want its own 2 steps and its children's 4", spent)
	}
	for _, child := range childrenOf(f, "s") {
		if parent := f.Check(child).Start.Parent; parent.SessionID != "s" || parent.Depth != 1 {
			t.Errorf("%s has the parent %+v", child, parent)
		}
	}
}

func TestDepthAndBudgetPassDown(t *testing.T) {
	t.Parallel()
	f := team(t, func(a *events.Agent) { a.Budget.Turn.Steps = 9 })
	f.Process().Kernel().Model(delegating)
	if turn := f.Ask("deep", "ask 1 ask 1 ask 1 hello"); !strings.Contains(turn.Reply, "got got got This call was not run") {
		t.Errorf("three levels down gave %+v", turn)
	}
	f.Ask("wide", "ask 2 hello")
	if budget := f.Check(childrenOf(f, "wide")[0]).Start.Parent.Budget; budget != (events.Spend{Steps: 4}) {
		t.Errorf("one of two children got %+v of 8 steps", budget)
	}
}

func TestAVerdictOnTheParentReachesItsGrandchild(t *testing.T) {
	t.Parallel()
	wipe := fleet.Unsafe("wipe")
	wipe.Approve = true
	var runs atomic.Int32
	f := team(t, func(*events.Agent) {}, wipe)
	f.Process().Kernel().Model(delegating).Tool(wipe, func(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
		runs.Add(1)
		return fleet.OK(ctx, call)
	})
	turn := f.Ask("s", "ask 1 ask 1 call wipe wipe")
	for _, approved := range []bool{false, true} {
		if turn.Status != events.Waiting || len(turn.Pending) != 1 || turn.Pending[0].Tool != "wipe" || runs.Load() != 0 {
			t.Fatalf("the parent is %+v, after %d runs", turn, runs.Load())
		}
		turn = order(t, f, api.Command{SessionID: "s", Actor: "ada", Approval: &events.Approval{Approved: approved, Key: client.NewKey()}})
	}
	grandchild := childrenOf(f, childrenOf(f, "s")[0])[0]
	if approvals := f.Find(grandchild, events.TypeApproval); turn.Reply != "got got got ok" || runs.Load() != 1 || approvals[1].Actor != "ada" {
		t.Errorf("the turn is %+v, after %d runs and %+v", turn, runs.Load(), approvals)
	}
	f.Check("s")
}

func TestCancelPassesDownAndTheGuardUp(t *testing.T) {
	t.Parallel()
	work := fleet.Unsafe("work")
	entered := make(chan struct{}, 1)
	f := team(t, func(*events.Agent) {}, work)
	f.Process().Kernel().Model(delegating).Tool(work, func(ctx context.Context, _ plugin.ToolCall) (plugin.ToolResult, error) {
		entered <- struct{}{}
		<-ctx.Done()
		return plugin.ToolResult{}, ctx.Err()
	})
	f.Post("s", "ask 1 call work")
	<-entered
	turn := order(t, f, api.Command{SessionID: "s", Cancel: &events.Cancel{Key: "k"}})
	if child := f.Check(childrenOf(f, "s")[0]).TurnOf(0); turn.Status != events.Cancelled || child.Status != events.Cancelled || len(child.Unknown) != 1 {
		t.Fatalf("the parent is %+v, and the child %+v", turn, child)
	}
	if turn = f.Ask("s", "ask 1 call work"); turn.Status != events.Waiting || len(entered) > 0 {
		t.Errorf("a later child's call of the tool gave %+v", turn)
	}
}

func TestAnApprovalExpiresUnderAnotherKernel(t *testing.T) {
	t.Parallel()
	wipe := fleet.Unsafe("wipe")
	wipe.Approve = true
	f := fleet.New(t, wipe)
	f.Agent.ApprovalTimeout = events.Duration(2 * time.Second)
	f.Process().Model(delegating)
	first := f.Process().Kernel()
	f.Ask("s", "call wipe")
	first.Crash()
	f.Process().Kernel()
	natstest.Eventually(t, "the turn to end unasked", func() bool { return len(f.Find("s", events.TypeTurnEnd)) == 1 })
	if reply := f.Check("s").TurnOf(0).Reply; !strings.Contains(reply, "nobody approved it in time") {
		t.Errorf("the reply is %q", reply)
	}
}
