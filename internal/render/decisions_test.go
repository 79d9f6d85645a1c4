package render

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
)

func TestTimelineDescribesDecisions(t *testing.T) {
	window := events.Consult{Point: events.PointStep, Hook: "window"}
	for want, payload := range map[string]events.Payload{
		"hook window at step: drops the oldest 4 messages, frees 900 bytes (over 20)": &events.HookDecision{
			Consult: window, Reason: "over 20", Compact: &events.Compaction{Drop: 4, Freed: 900},
		},
		"aside for hook window at step: Sum up.": &events.ModelRequest{Consult: window, Question: &events.Question{Text: "Sum up."}},
		"hand_over to billing":                   &events.Step{Action: events.HandOver, Agent: "billing"},
		"hook window at step":                    &events.CapabilityCall{Kind: "hook", Plugin: "window", Consult: window},
		"[error] down":                           &events.CapabilityResult{Content: "down", IsError: true},
		"(steer) look [image/png, 1 byte]":       &events.UserMessage{Content: "look", Mode: events.ModeSteer, Images: []events.Image{{MediaType: "image/png", Data: []byte{1}}}},
		"child of p #7":                          &events.SessionStart{Parent: &events.Parent{SessionID: "p", Seq: 7}},
		"2 steps, 30 tokens, cost 10]":           &events.ToolResult{Child: &events.ChildOutcome{Spent: events.Spend{Steps: 2, Tokens: 30, Cost: 10}}},
		"completed, cost 0.0042":                 &events.TurnEnd{Status: events.Completed, Cost: 0.0042},
		"rating -1, ␛rude":                       &events.Feedback{Rating: new(-1.0), Comment: "\x1brude"},
		"in a child session: refund {}":          &events.ApprovalRequested{Reason: events.HoldChild, Child: &events.ChildHold{Tool: "refund", Arguments: "{}"}},
		"until 2027-06-1":                        &events.ApprovalRequested{ExpiresAt: time.Date(2027, 6, 15, 0, 0, 0, 0, time.UTC)},
	} {
		var out strings.Builder
		if Timeline(&out, []events.Record{{Payload: payload}}, false); !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in %q", want, out.String())
		}
	}
}

func TestLiveLeavesAsidesOutAndKeepsAPartialReply(t *testing.T) {
	var out strings.Builder
	live := Live{Out: &out, Progress: io.Discard}
	live.Event(&events.Event{Seq: 5, Payload: &events.ModelRequest{Question: &events.Question{Text: "Plan."}}})
	live.Event(&events.Event{Cause: 5, Payload: &events.ModelResponse{Text: "the plan"}})
	live.Text("so ")
	live.Event(&events.Event{Cause: 7, Payload: &events.ModelPartial{Text: "so far"}})
	if live.Event(&events.Event{Cause: 7, Payload: &events.ModelError{}}); out.String() != "so far\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestOnlyTheRuntimeCanSayThatACallWasNotRun(t *testing.T) {
	const text = "This call was not run, because…"
	for _, c := range []struct {
		input  bool
		result events.ToolResult
		want   string
	}{
		{false, events.ToolResult{Content: text, Settles: []uint64{3}}, "not run"},
		{false, events.ToolResult{Content: text, IsError: true}, "not run"},
		{true, events.ToolResult{Content: text}, "ok"},
		{false, events.ToolResult{Content: text, Recorded: true}, "ok"},
		{false, events.ToolResult{Content: "The call failed: down", IsError: true}, "error"},
	} {
		if got := Describe(&events.Event{Input: c.input, Payload: &c.result}); !strings.Contains(got, "["+c.want+"]") {
			t.Errorf("%+v reads %q", c, got)
		}
	}
}
