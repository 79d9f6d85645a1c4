package session_test

import (
	"errors"
	"testing"

	"github.com/reel/reel/pkg/events"
)

func TestApplyRefusesAnEventThatNothingLeadsTo(t *testing.T) {
	const request = 5
	for name, e := range map[string]events.Event{
		"a second start":          {Payload: &events.SessionStart{}},
		"a turn within a turn":    {Payload: &events.TurnStart{}},
		"a second request":        {Payload: &events.ModelRequest{}},
		"a response to nothing":   {Payload: &events.ModelResponse{}, Cause: request - 1},
		"a call never asked for":  {Payload: &events.ToolCall{}},
		"a result of no call":     {Payload: &events.ToolResult{}, Cause: request},
		"a settlement of nothing": {Payload: &events.ToolSettled{}, Cause: request},
		"a retry that goes back":  {Payload: &events.Retry{Attempt: 0}, Cause: request},
	} {
		d := newDriver(t, shopAgent())
		if _, err := d.feed(t, 0, &events.UserMessage{Key: "k"}); err != nil || d.request() != request {
			t.Fatalf("the request is at seq %d (%v)", d.request(), err)
		}
		e.Seq = request + 1
		if damage, ok := errors.AsType[*events.CorruptError](d.state.Apply(&e)); !ok || damage.Seq != e.Seq {
			t.Errorf("%s: got %v", name, damage)
		}
	}
}
