// Package reflect is the strategy that has a critic read each reply, and the model revise those that it faults.
package reflect

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

const (
	approved = "APPROVED"
	system   = "You review the last reply of an assistant. If it is good enough, answer with the one word " + approved + ". " +
		"Otherwise say briefly what must change. It must meet these criteria:\n"
	defaultCriteria = "It answers all that was asked, is correct, and claims nothing that the tools' results contradict."
)

type strategy struct {
	Model    string `json:"model,omitzero" jsonschema:"The critic. The default is the agent's model."`
	Criteria string `json:"criteria,omitzero" jsonschema:"What a good reply is like. The default asks for a complete and correct one."`
	Rounds   uint8  `json:"rounds,omitzero" jsonschema:"The most revisions of a reply. The default is 2."`
}

// Factory returns the "reflect" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "reflect", Version: "1", Kind: plugin.KindStrategy,
		Summary: "Has a critic read each reply, and the model revise it a few times at most.",
	}, func(_ plugin.Env, s strategy) (*strategy, error) {
		s.Criteria, s.Rounds = cmp.Or(s.Criteria, defaultCriteria), cmp.Or(s.Rounds, 2)
		return &s, nil
	})
}

func (s *strategy) Needs() plugin.Needs { return plugin.NeedsModel(s.Model) }

func (s *strategy) Next(_ context.Context, turn *plugin.Turn) (plugin.Step, error) {
	revisions, _ := strconv.Atoi(turn.Memo) // 0 while there is no memo
	step := plugin.React(turn)
	if step != (plugin.Step{Action: plugin.EndTurn}) || revisions >= int(s.Rounds) {
		return step, nil
	}
	if turn.Answer == nil {
		work := transcript.Text(turn.Messages[transcript.Start(turn)+1:], 64<<10)
		question := &events.Question{Model: s.Model, System: system + s.Criteria, Text: transcript.Request(turn) + "\n\nWhat followed:\n" + work}
		return plugin.Step{Action: plugin.AskAside, Question: question}, nil
	}
	// A critic that fails must not cost the user a reply that is already written.
	critique := strings.TrimSpace(turn.Answer.Text)
	if turn.Answer.Error != "" || critique == "" || strings.HasPrefix(strings.ToUpper(strings.TrimLeft(critique, "*#`\"' ")), approved) {
		return step, nil
	}
	note := transcript.FromRuntime + "A reviewer found fault with your reply. Write all of it again, and do not mention the review:\n" + critique
	return plugin.Step{Action: plugin.AskModel, Note: note, Memo: strconv.Itoa(revisions + 1)}, nil
}
