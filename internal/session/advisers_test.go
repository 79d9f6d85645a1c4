package session_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/services/replayer"
)

type advise func(*plugin.Turn) (events.Advice, error)

func (a advise) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) { return a(turn) }

func hook(name string, decide advise) plugin.Factory {
	return plugin.Define(plugin.Manifest{Name: name, Version: "1", Kind: plugin.KindHook, Points: events.Points},
		func(plugin.Env, struct{}) (advise, error) { return decide, nil })
}

func testHooks() []plugin.Factory {
	return []plugin.Factory{
		hook("whim", func(turn *plugin.Turn) (events.Advice, error) {
			if turn.Rand.IntN(40) == 0 {
				return events.Advice{}, errors.New("out of sorts")
			}
			return someAdvice(turn.Rand, turn.Point, len(turn.Messages)), nil
		}),
		hook("clock", func(*plugin.Turn) (events.Advice, error) {
			return events.Advice{Section: new(fmt.Sprint("It is ", time.Now().UnixNano()))}, nil
		}),
		hook("unordered", func(*plugin.Turn) (events.Advice, error) {
			rules, text := map[int]bool{}, ""
			for i := range 64 {
				rules[i] = true
			}
			for i := range rules {
				text += fmt.Sprint(i, " ")
			}
			return events.Advice{Section: &text}, nil
		}),
	}
}

// someAdvice is anything that a hook may say at a point, and often nothing.
func someAdvice(r *rand.Rand, point events.Point, messages int) events.Advice {
	choices := []events.Advice{{}, {}, {Memo: fmt.Sprint(r.IntN(2))}}
	switch point {
	case events.PointCall:
		choices = append(choices, events.Advice{Verdict: events.Deny}, events.Advice{Arguments: `{"id":2}`}, events.Advice{Arguments: "["},
			events.Advice{Verdict: events.Ask, Expires: events.Duration(r.IntN(3)) * events.Duration(time.Second)})
	case events.PointResult:
		choices = append(choices, events.Advice{Content: new("masked")})
	default:
		compact := func() events.Advice {
			return events.Advice{Compact: &events.Compaction{
				Drop: r.IntN(messages+2) - 1, Prune: r.IntN(messages + 1), Clip: r.IntN(2), Summary: strings.Repeat("so far", r.IntN(2)),
			}}
		}
		choices = append(choices, compact(), compact(), compact(), events.Advice{Note: "mind"}, events.Advice{Section: new(strings.Repeat("rule", r.IntN(2)))},
			events.Advice{Tools: []string{"lookup"}[:r.IntN(2)]}, events.Advice{Model: "spare"}, events.Advice{Ask: &events.Question{Text: "well?"}})
		if r.IntN(4) == 0 {
			choices = append(choices, events.Advice{Stop: events.Completed}, events.Advice{Stop: events.Failed})
		}
	}
	return choices[r.IntN(len(choices))]
}

// someStep is anything that a strategy may say, though mostly what react would.
func someStep(r *rand.Rand, usual plugin.Step) plugin.Step {
	unusual := []plugin.Step{
		{Action: plugin.AskModel, Note: "again", Memo: "1"}, {Action: plugin.AskModel, Model: "spare"}, {Action: plugin.RunTools}, {Action: plugin.EndTurn},
		{Action: plugin.AskAside, Question: &events.Question{Text: "how?"}}, {Action: plugin.HandOver, Agent: "helper"}, {Action: "dance"},
	}
	if i := r.IntN(3 * len(unusual)); i < len(unusual) {
		return unusual[i]
	}
	return usual
}

func asResult(answer any) *events.ToolResult {
	content, _ := json.Marshal(answer)
	return &events.ToolResult{Content: string(content)}
}

// inWorker is a hook that the test answers for.
func inWorker(name string, points ...events.Point) events.Hook {
	return events.Hook{Name: name, Points: points, Worker: &events.Binding{Plugin: name}}
}

// teamAgent is shopAgent with a spare model, a probe for refund, and itself as the tool "helper".
func teamAgent() *events.Agent {
	agent := shopAgent()
	agent.Models, agent.MaxDepth = []events.Binding{{Plugin: "spare", Price: &events.Price{Input: 1000, Output: 2000}}}, 1
	agent.Tools[1].Probe = true
	agent.Tools = append(agent.Tools, events.Tool{Name: "helper", Plugin: "helper", Agent: true})
	helper := *agent
	helper.Name, agent.Team = "helper", []*events.Agent{&helper}
	return agent
}

func TestReplayCatchesAnImpureHook(t *testing.T) {
	for _, name := range []string{"clock", "unordered"} {
		agent := shopAgent()
		agent.Hooks = []events.Hook{{Name: name, Use: name, Points: []events.Point{events.PointStep}}}
		d := newDriver(t, agent)
		for i := range 5 {
			_, _ = d.feed(t, 0, &events.UserMessage{Content: "hello", Key: fmt.Sprint(i)})
			_, _ = d.feed(t, d.request(), &events.ModelResponse{Text: "hi", Finish: events.FinishStop})
		}
		divergence := replayer.Replay(machine, &replayer.Recording{Events: d.log})
		if divergence == nil || !strings.Contains(divergence.Recorded+divergence.Decided, "hook_decision") {
			t.Errorf("the hook %s replays with the divergence %+v", name, divergence)
		}
	}
}
