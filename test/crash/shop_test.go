package crash

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/invariant"
)

var tools = []events.Tool{fleet.Idempotent("lookup"), fleet.Unsafe("refund"), fleet.Unsafe("email")}

// The jobs that misbehave.
const (
	flaky   = `{"job":"flaky"}`   // fails on its first run
	dropped = `{"job":"dropped"}` // takes effect, and then its connection drops
)

// plan is the calls that the model makes, step by step. Their arguments tell them apart.
var plan = [][]events.Call{
	{
		{ID: "a", Name: "lookup", Arguments: flaky},
		{ID: "b", Name: "refund", Arguments: `{"job":"refund 1"}`},
		{ID: "c", Name: "lookup", Arguments: `{"job":"order"}`},
		{ID: "d", Name: "refund", Arguments: `{"job":"refund 2"}`},
	},
	{
		{ID: "a", Name: "email", Arguments: dropped},
		{ID: "b", Name: "lookup", Arguments: `{"job":"stock"}`},
	},
}

// commits is how many the plan takes when nothing crashes: the message, three responses,
// three claims, six answers and one failed attempt.
const commits = 14

// shop is the world outside reel, which outlives every crash.
type shop struct {
	t *testing.T
	// stubborn makes the model ask again for a call whose outcome is unknown.
	stubborn bool

	mu   sync.Mutex
	rand *rand.Rand
	// runs holds the key of every run of each job.
	runs map[string][]string
}

func (s *shop) pause(longest time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Duration(s.rand.Int64N(int64(longest)))
}

func (s *shop) call(_ context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	job := string(call.Arguments)
	s.mu.Lock()
	s.runs[job] = append(s.runs[job], call.Key)
	first := len(s.runs[job]) == 1
	s.mu.Unlock()
	time.Sleep(s.pause(50 * time.Millisecond))
	if job == dropped || job == flaky && first {
		return plugin.ToolResult{}, &events.Failure{Kind: events.KindNetwork, Retryable: true, Message: "connection reset"}
	}
	return plugin.ToolResult{Content: "did " + job}, nil
}

// generate depends on the context alone, so any worker may answer any request, any number of times.
func (s *shop) generate(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	if err := invariant.History(call.Messages); err != nil {
		s.t.Errorf("the model was sent an invalid history: %v", err)
	}
	var question string
	var last []events.Call
	var again []events.Call
	asked := map[string]int{}
	for _, m := range call.Messages {
		switch m.Role {
		case events.RoleUser: // or a note that settles a call, which no sensible model would then repeat
			if again = nil; m.Content == request || m.Content == fleet.Padding {
				question = m.Content
			}
		case events.RoleAssistant:
			last, again = m.Calls, nil
			for _, c := range m.Calls {
				asked[c.Arguments]++
			}
		case events.RoleTool:
			c := last[slices.IndexFunc(last, func(c events.Call) bool { return c.ID == m.CallID })]
			if !m.IsError && strings.HasPrefix(m.Content, "did ") && m.Content != "did "+c.Arguments {
				s.t.Errorf("the call %s got another's result: %s", c.Arguments, m.Content)
			}
			if s.stubborn && strings.HasPrefix(m.Content, "The outcome of this call is unknown") {
				again = append(again, c)
			}
		}
	}
	if question == fleet.Padding {
		return fleet.Obedient(ctx, call)
	}
	for _, step := range append([][]events.Call{again}, plan...) {
		if len(step) > 0 && (len(again) > 0 || asked[step[0].Arguments] == 0) {
			return events.ModelResponse{Calls: slices.Clone(step), Finish: events.FinishToolCalls}, nil
		}
	}
	return events.ModelResponse{Text: farewell, Finish: events.FinishStop}, nil
}

// audit compares what the tools did with what the log says that they did.
func (s *shop) audit(records []events.Record) (problems []error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	claims, answered, unknown := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, r := range records {
		var job string
		if r.Cause > 0 {
			if call, ok := records[r.Cause-1].Payload.(*events.ToolCall); ok {
				job = call.Arguments
			}
		}
		switch p := r.Payload.(type) {
		case *events.ToolStarted:
			claims[job]++
		case *events.ToolResult:
			answered[job] = answered[job] || p.Content == "did "+job
			unknown[job] = unknown[job] || p.Unknown
		}
	}
	for _, call := range slices.Concat(plan...) {
		job, unsafe := call.Arguments, call.Name != "lookup"
		runs, problem := len(s.runs[job]), ""
		switch {
		case unsafe && (runs > 1 || claims[job] > 1):
			problem = "was repeated"
		case unsafe && runs > claims[job]:
			problem = "ran without a claim"
		case answered[job] && runs == 0:
			problem = "has a result, but never ran"
		case !answered[job] && (!unsafe || !unknown[job]):
			problem = "has neither its result nor an unknown outcome"
		case len(slices.Compact(slices.Clone(s.runs[job]))) > 1:
			problem = "ran with different keys"
		default:
			continue
		}
		problems = append(problems, fmt.Errorf("%s%s %s (%d runs, %d claims)", call.Name, job, problem, runs, claims[job]))
	}
	return problems
}
