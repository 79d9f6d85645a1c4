// Package scripted is a stand-in for a model, for demos and tests. It is no language model:
// it answers by rules in the config.
package scripted

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const (
	name    = "scripted"
	version = "1"
)

type settings struct {
	Rules     []ruleSettings  `json:"rules" jsonschema:"Tried in order. The first that matches answers."`
	Delay     events.Duration `json:"delay,omitzero" jsonschema:"How long to wait before each answer."`
	WordDelay events.Duration `json:"word_delay,omitzero" jsonschema:"How long to wait after each streamed word."`
}

type model struct {
	rules            []*rule
	delay, wordDelay events.Duration
}

// Factory returns the "scripted" plugin.
func Factory() plugin.Factory {
	factory := plugin.Define(plugin.Manifest{
		Name: name, Version: version, Kind: plugin.KindModel,
		Summary: "Answers by rules in the config, for demos and tests; not a language model",
	}, newModel)
	factory.Render = render
	return factory
}

func newModel(_ plugin.Env, s settings) (*model, error) {
	if len(s.Rules) == 0 {
		return nil, &plugin.SettingError{Key: "rules", Problem: "needs at least one rule"}
	}
	m := &model{delay: s.Delay, wordDelay: s.WordDelay}
	for i, settings := range s.Rules {
		rule, err := newRule(settings)
		if err != nil {
			return nil, &plugin.SettingError{Key: "rules", Problem: fmt.Sprintf("rule %d: %v", i+1, err)}
		}
		m.rules = append(m.rules, rule)
	}
	return m, nil
}

func (m *model) Generate(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	response := events.ModelResponse{Model: name}
	sum, err := requestHash(call)
	if err != nil {
		return response, invalid("cannot encode the request: %v", err)
	}
	response.Request = events.Sent{Adapter: name, Version: version, SHA256: sum}

	scene := newScene(call.Messages)
	for i, rule := range m.rules {
		values, ok := rule.match(scene)
		if !ok {
			continue
		}
		if err := rule.answer(values, len(call.Messages), &response); err != nil {
			return response, invalid("rule %d of the scripted model: %v", i+1, err)
		}
		return response, m.deliver(ctx, rule, &response, call.Emit)
	}
	return response, invalid("no rule of the scripted model matches %v", scene)
}

// deliver streams an answer's text word by word.
func (m *model) deliver(ctx context.Context, rule *rule, response *events.ModelResponse, emit func(plugin.Delta)) error {
	size := len(response.Text)
	for _, call := range response.Calls {
		size += len(call.Arguments)
	}
	if size > events.MaxValue {
		response.Text, response.Calls = "", nil
		return &events.Failure{Kind: events.KindTooLarge, Message: fmt.Sprintf("the reply is %v", events.ErrTooLarge)}
	}
	delay := m.delay
	if rule.Delay != nil {
		delay = *rule.Delay
	}
	if err := wait(ctx, delay); err != nil {
		return err
	}
	for word := range strings.SplitAfterSeq(response.Text, " ") {
		if word == "" {
			continue
		}
		emit(plugin.Delta{Text: word})
		if err := wait(ctx, m.wordDelay); err != nil {
			return err
		}
	}
	return nil
}

func wait(ctx context.Context, delay events.Duration) error {
	if delay > 0 {
		select {
		case <-time.After(time.Duration(delay)):
		case <-ctx.Done():
		}
	}
	switch err := ctx.Err(); {
	case errors.Is(err, context.DeadlineExceeded):
		return &events.Failure{Kind: events.KindTimeout, Retryable: true, Message: "the scripted model did not answer in time"}
	case err != nil:
		return &events.Failure{Kind: events.KindCancelled, Message: "the request was cancelled"}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return &events.Failure{Kind: events.KindInvalidRequest, Message: fmt.Sprintf(format, args...)}
}
