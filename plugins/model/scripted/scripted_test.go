package scripted_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/scripted"
)

func start(t *testing.T, rules string) *providertest.Session {
	return providertest.NewSession(t, scripted.Factory(), plugin.Env{}, `{"rules":[`+rules+`]}`)
}

const support = `
	{"user": "(?i)order\\D*(?P<id>\\d+)", "calls": [{"tool": "lookup_order", "arguments": {"id": "{{id}}"}}]},
	{"tool": "lookup_order", "error": true, "say": "I can't find order {{arguments.id}}."},
	{"tool": "lookup_order", "say": "Order {{arguments.id}} is {{result.status}}: {{result.items.0}}, {{result.total}}."},
	{"say": "Which order?"}`

func TestSupportAgent(t *testing.T) {
	s := start(t, support)
	s.System, s.Tools = "Help.", []events.ToolSpec{{Name: "lookup_order"}}
	got, _ := s.Ask("Where is order 1042?")
	if got.Model != "scripted" || got.Finish != events.FinishToolCalls || got.Calls[0].Arguments != `{"id":"1042"}` {
		t.Fatalf("got %+v", got)
	}
	got, _ = s.Answer(`{"status": "shipped", "items": ["a \"lamp\""], "total": 12345678901234567890.50}`)
	want := `Order 1042 is shipped: a "lamp", 12345678901234567890.50.`
	if got.Text != want || got.Finish != events.FinishStop || s.Streamed().Text != want || len(s.Deltas) != len(strings.Fields(want)) {
		t.Errorf("got %+v in deltas %q", got, s.Deltas)
	}

	s.Ask("And order 7?")
	s.Messages = append(s.Messages, events.Message{Role: events.RoleTool, Tool: "lookup_order", Content: "not found", IsError: true})
	if got, _ = s.Generate(); got.Text != "I can't find order 7." {
		t.Errorf("got %q", got.Text)
	}
	if got, _ = s.Ask("hello"); got.Text != "Which order?" {
		t.Errorf("got %q", got.Text)
	}
}

func TestArguments(t *testing.T) {
	s := start(t, `
		{"user": "^(\\d+) (.*)", "calls": [{"tool": "a", "arguments": {"n": "{{1 | number}}", "s": "{{1}}", "q": ["<{{2}}>"]}}, {"tool": "b"}]},
		{"tool": "b", "result": "n=(\\d)", "say": "{{1}}", "calls": [{"tool": "c", "arguments": {"all": "{{results.0.list}}"}}]}`)
	got, _ := s.Ask(`5 ","admin":"{{1}}`)
	if got.Calls[0].Arguments != `{"n":5,"s":"5","q":["<\",\"admin\":\"{{1}}>"]}` || got.Calls[1].Arguments != "{}" || got.Calls[0].ID == got.Calls[1].ID {
		t.Errorf("got %+v", got.Calls)
	}
	if got, _ = s.Answer(`{"list": [1, 2]}`, "n=3"); got.Text != "3" || got.Calls[0].Arguments != `{"all":[1,2]}` {
		t.Errorf("got %+v", got)
	}
}

func TestFailures(t *testing.T) {
	_, failure := start(t, `{"user": "hi", "say": "hi"}`).Ask("bye")
	if failure == nil || failure.Retryable || failure.Message != `no rule of the scripted model matches the user message "bye"` {
		t.Errorf("got %+v", failure)
	}
	s := start(t, support)
	s.Ask("order 1")
	if _, failure = s.Answer("{}"); failure == nil || failure.Message != `rule 3 of the scripted model: there is no {{result.status}} in "{}"` {
		t.Errorf("got %+v", failure)
	}
}

func TestBadRules(t *testing.T) {
	for rules, want := range map[string]string{
		``:                                       "at least one rule",
		`{"user": "(", "say": "x"}`:              "rule 1: user: error parsing regexp",
		`{"say": "x"}, {"user": "x"}`:            "rule 2: it needs say or calls",
		`{"user": "(?P<id>.)", "say": "{{di}}"}`: "{{di}} is unknown: this rule has user, id, 1",
		`{"say": "{{result}}"}`:                  "{{result}} is unknown",
		`{"say": "{{user | upper}}"}`:            "the only conversion is number",
	} {
		_, err := scripted.Factory().New(plugin.Env{}, []byte(`{"rules":[`+rules+`]}`))
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || bad.Key != "rules" || !strings.Contains(bad.Problem, want) {
			t.Errorf("%s: got %v, want %q", rules, err, want)
		}
	}
}

func TestCancelEndsADelay(t *testing.T) {
	model, err := scripted.Factory().New(plugin.Env{}, []byte(`{"word_delay": "1h", "rules": [{"say": "a b"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = model.(plugin.Model).Generate(ctx, plugin.ModelCall{Emit: func(plugin.Delta) { cancel() }, Memo: &plugin.Memo{}})
	if failure, ok := errors.AsType[*events.Failure](err); !ok || failure.Kind != events.KindCancelled {
		t.Errorf("got %v", err)
	}
}
