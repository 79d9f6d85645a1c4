package agents

import (
	"fmt"
	"testing"
	"time"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/agents/scenario"
)

const (
	turns        = 2000
	contextLimit = 8 << 10
)

// small has no hook but the default one.
var small = scenario.Scenario{Config: fmt.Sprintf("agents: {default: {model: small}}\nplugins: {small: {use: cramped, limit: %d}}", contextLimit)}

// converse returns the mean time of the turns from one number up to another.
func converse(t testing.TB, n *node.Node, from, to int) time.Duration {
	start := time.Now()
	for i := from; i < to; i++ {
		text := fmt.Sprintf("This is message %04d.", i)
		expectReply(t, ask(t, n, text), "heard "+text)
	}
	return time.Since(start) / time.Duration(to-from)
}

func TestLongSessionKeepsAnswering(t *testing.T) {
	t.Parallel()
	n := small.Start(t, server(t), node.Services...)
	converse(t, n, 0, turns)

	var state session.State
	requests, largest := 0, 0
	for _, record := range replayed(t, n, id) {
		if err := state.Apply(&record.Event); err != nil {
			t.Fatal(err)
		}
		if record.Type() == events.TypeModelRequest {
			requests, largest = requests+1, max(largest, state.History.Bytes)
		}
	}
	if largest > contextLimit+1<<10 {
		t.Errorf("a request had %d bytes, more than a turn past the limit of %d", largest, contextLimit)
	}
	if refused := requests - turns; refused == 0 || refused > turns/10 {
		t.Errorf("%d requests were refused in %d turns", refused, turns)
	}
}

func TestOverflowFailsTheTurnWithoutShrink(t *testing.T) {
	t.Parallel()
	s := scenario.Scenario{
		Config: "agents: {default: {model: small, shrink: false}}\nplugins: {small: {use: cramped, limit: 300}}", Error: "context_overflow",
	}
	n := s.Start(t, server(t), node.Services...)
	expectReply(t, ask(t, n, "first"), "heard first")
	if err := s.Check(ask(t, n, "second"), replayed(t, n, id)); err != nil {
		t.Error(err)
	}
}

// BenchmarkLongSession compares turns 200 to 400 with the last 200. Each turn is one step.
func BenchmarkLongSession(b *testing.B) {
	for b.Loop() {
		n := small.Start(b, server(b), node.Services...)
		converse(b, n, 0, 200)
		b.ReportMetric(float64(converse(b, n, 200, 400).Microseconds()), "early-µs/step")
		converse(b, n, 400, turns-200)
		b.ReportMetric(float64(converse(b, n, turns-200, turns).Microseconds()), "late-µs/step")
	}
}
