// Package planexecute is the strategy that has a model write a plan, and then works through it step by step.
package planexecute

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

type settings struct {
	Model        string `json:"model,omitzero" jsonschema:"The model that plans. The default is the agent's."`
	Instructions string `json:"instructions,omitzero" jsonschema:"What else the planner should know."`
	MaxSteps     uint8  `json:"max_steps,omitzero" jsonschema:"The most steps in a plan. The default is 6."`
}

// Factory returns the "plan-execute" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "plan-execute", Version: "1", Kind: plugin.KindStrategy,
		Summary: "Has a model write a plan, and works through it step by step.",
	}, func(_ plugin.Env, s settings) (*strategy, error) {
		s.MaxSteps = cmp.Or(s.MaxSteps, 6)
		return &strategy{s, regexp.MustCompile(`(?m)^[ #*]*(?i:step )?\d+[.):]\** +(\S.*?)\s*$`)}, nil
	})
}

type strategy struct {
	settings
	// item matches a line of a numbered list.
	item *regexp.Regexp
}

// progress is the memo.
type progress struct {
	// Left holds the steps that have not begun, and Total counts them all. It is 0 once only the reply remains.
	Left  []string `json:"left,omitempty"`
	Total int      `json:"total,omitzero"`
}

func (s *strategy) Needs() plugin.Needs { return plugin.NeedsModel(s.Model) }

func (s *strategy) Next(_ context.Context, turn *plugin.Turn) (plugin.Step, error) {
	switch {
	case turn.Memo == "" && turn.Answer == nil:
		return plugin.Step{Action: plugin.AskAside, Question: s.question(turn)}, nil
	case turn.Memo == "":
		return begin(s.parse(turn.Answer))
	}
	var p progress
	if err := json.Unmarshal([]byte(turn.Memo), &p); err != nil {
		return plugin.Step{}, err
	}
	if step := plugin.React(turn); step != (plugin.Step{Action: plugin.EndTurn}) || p.Total == 0 {
		return step, nil
	}
	return advance(p, "")
}

func (s *strategy) question(turn *plugin.Turn) *events.Question {
	system := fmt.Sprintf("Plan how an assistant should answer the user's message. Write a numbered list of at most %d steps, one to a line, and nothing else. "+
		"Use as few as will do: one, if the message is simple. Leave out the final reply.", s.MaxSteps)
	if len(turn.Tools) > 0 {
		system += "\n\nThe assistant's tools:\n" + transcript.Tools(turn.Tools)
	}
	return &events.Question{Model: s.Model, System: strings.TrimSpace(system + "\n\n" + s.Instructions), Text: transcript.Request(turn)}
}

// parse returns the plan's steps. Those past the limit join the last, so that no part of the task is lost.
func (s *strategy) parse(answer *plugin.Answer) (steps []string) {
	if answer.Error != "" {
		return nil
	}
	for _, match := range s.item.FindAllStringSubmatch(answer.Text, -1) {
		steps = append(steps, match[1])
	}
	if last := int(s.MaxSteps) - 1; len(steps) > last {
		steps = append(steps[:last], strings.Join(steps[last:], " Then: "))
	}
	return steps
}

// begin starts on a plan. Without one of several steps, the turn is the plain loop.
func begin(steps []string) (plugin.Step, error) {
	if len(steps) < 2 {
		return ask("", progress{})
	}
	var plan strings.Builder
	plan.WriteString("The plan:\n")
	for i, step := range steps {
		fmt.Fprintf(&plan, "%d. %s\n", i+1, step)
	}
	return advance(progress{steps, len(steps)}, plan.String()+"\n")
}

func advance(p progress, preface string) (plugin.Step, error) {
	if len(p.Left) == 0 {
		return ask(transcript.FromRuntime+"The plan is done. Now write your whole reply to the user's message.", progress{})
	}
	note := fmt.Sprintf("%sDo only step %d of %d now, and say briefly what came of it: %s", preface, p.Total-len(p.Left)+1, p.Total, p.Left[0])
	return ask(transcript.FromRuntime+note, progress{p.Left[1:], p.Total})
}

func ask(note string, p progress) (plugin.Step, error) {
	memo, err := json.Marshal(p)
	return plugin.Step{Action: plugin.AskModel, Note: note, Memo: string(memo)}, err
}
