package session_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/services/replayer"
	"github.com/reel/reel/test/invariant"
)

func anyTeamAgent(t *rapid.T) *events.Agent {
	agent := teamAgent()
	agent.MaxSteps, agent.ApprovalTimeout = 30, events.Duration(pick(t, 0, 2*time.Second))
	agent.Budget.Turn = pick(t, events.Spend{}, events.Spend{}, events.Spend{Time: events.Duration(9 * time.Second)}, events.Spend{Tokens: 9})
	agent.Strategy = pick(t, agent.Strategy, events.Strategy{Use: "wayward"}, events.Strategy{Use: "far", Worker: &events.Binding{Plugin: "far"}})
	for i := range pick(t, 1, 2, 3) {
		name, points := fmt.Sprint("hook", i), rapid.SliceOfN(rapid.SampledFrom(events.Points), 1, 4).Draw(t, "points")
		agent.Hooks = append(agent.Hooks, pick(t, events.Hook{Name: name, Use: "whim", Points: points}, inWorker(name, points...)))
	}
	return agent
}

// anyTeamInput adds what strategies, hooks, children and people can bring to anyInput.
func anyTeamInput(t *rapid.T, s *session.State) (uint64, events.Payload) {
	key := fmt.Sprint("p", s.Seq)
	switch rapid.IntRange(0, 24).Draw(t, "rare") {
	case 20:
		return 0, &events.UserMessage{Content: "rather", Key: key, Mode: pick(t, events.ModeSteer, events.ModeSteer, events.ModeInterrupt)}
	case 21, 22:
		return 0, &events.Timer{}
	case 23:
		return 0, &events.Feedback{Comment: "hm", Key: key}
	case 24:
		return s.Seq - uint64(pick(t, 0, 1)), &events.ModelPartial{Text: "half"}
	}
	cause, payload := anyInput(t, s)
	effect, open := s.Effect(cause)
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), s.Seq))
	switch p := payload.(type) {
	case *events.Agent:
		return 0, anyTeamAgent(t)
	case *events.ModelResponse:
		for i := range p.Calls {
			p.Calls[i].Name = pick(t, p.Calls[i].Name, p.Calls[i].Name, "helper", "lookup")
		}
	case *events.AttemptFailed, *events.ToolResult, *events.CapabilityCall:
		if !open || r.IntN(8) == 0 {
			break
		}
		switch work := s.Work(effect, nil); {
		case effect.Kind == plugin.KindModel:
			return cause, anyResponse(t, s.Seq+1)
		case effect.Kind == session.KindChild && coin(t):
			return cause, &events.ApprovalRequested{Reason: events.HoldChild, Child: &events.ChildHold{Seq: s.Seq, Tool: "wipe"}}
		case effect.Kind == session.KindChild:
			s.Child(cause)
			return cause, &events.ToolResult{Child: &events.ChildOutcome{Spent: events.Spend{Steps: 1}, Guarded: pick(t, nil, []string{"email"})}}
		case work.Probe:
			return cause, asResult(plugin.Finding{Outcome: pick(t, plugin.Succeeded, plugin.Failed, "")})
		case effect.Kind == plugin.KindStrategy:
			return cause, asResult(someStep(r, plugin.React(&plugin.Turn{Response: s.Turn.Response, Failure: s.Turn.Failure})))
		case effect.Kind == plugin.KindHook:
			_, point, _ := strings.Cut(string(work.Tool.Arguments), `"point":"`)
			point, _, _ = strings.Cut(point, `"`)
			return cause, asResult(someAdvice(r, events.Point(point), len(s.History.Messages)))
		case effect.Kind == plugin.KindTool && payload.Type() == events.TypeToolResult:
			return cause, &events.ToolResult{Content: strings.Repeat("é", pick(t, 1, 200))}
		}
	}
	return cause, payload
}

func TestNoMixOfHooksAndPeopleBreaksTheHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDriver(t, anyTeamAgent(t))
		recovered := &session.State{}
		for range 60 {
			cause, payload := anyTeamInput(t, &d.state)
			_, _ = d.feed(t, cause, payload)
			recovered = roundTrip(t, recovered) // a crash: the next kernel has a snapshot and the tail
			for _, r := range d.log[recovered.Seq:] {
				check(t, "recovery", recovered.Apply(&r.Event))
			}
			check(t, "recovery", invariant.SameState(&d.state, recovered))
			if d.state.Turn != nil && len(d.state.Effects())+len(d.state.TurnOf(0).Pending) == 0 {
				t.Fatalf("the turn waits for nothing")
			}
		}
		_, err := invariant.Log(machine, d.log)
		check(t, "the log", err)
		for range 3 {
			replayer.Replay(machine, &replayer.Recording{Events: mutate(t, d.log)}) // which must not panic
		}
	})
}
