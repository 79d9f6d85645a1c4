package anthropic_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/anthropic"
)

const (
	mark  = `,"cache_control":{"type":"ephemeral"}`
	plain = `{"content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn"}`
)

func TestCacheBreakpointMovesToTheEnd(t *testing.T) {
	s := providertest.Serve(t, anthropic.Factory(), "", plain)
	s.System, s.Tools = "Be brief.", []events.ToolSpec{{Name: "f"}, {Name: "g", Parameters: []byte(`{"type": "object"}`)}}
	s.Ask("one")
	s.Ask("two")
	want := `{"max_tokens":16384,"model":"m","stream":true,` +
		`"tools":[{"name":"f","input_schema":{"type":"object","properties":{}}},{"name":"g","input_schema":{"type":"object"}}],` +
		`"system":[{"type":"text","text":"Be brief."` + mark + `}],"messages":[{"role":"user","content":[{"type":"text","text":"one"}]},` +
		`{"role":"assistant","content":[{"type":"text","text":"ok"}]},{"role":"user","content":[{"type":"text","text":"two"` + mark + `}]}]}`
	if s.Body != want {
		t.Errorf("got\n%s\nwant\n%s", s.Body, want)
	}
	s.System = ""
	s.Forget()
	s.Ask("three")
	s.Sent(`{"type":"object"}` + mark + `}],"messages"`)
}

func TestThinkingGoesBackInOrderWhileItsPrefixHolds(t *testing.T) {
	const blocks = `{"type":"thinking","thinking":"","signature":"S1"},{"type":"text","text":"a"},{"type":"tool_use","id":"1","name":"f","input":{}},` +
		`{"type":"thinking","thinking":"hm","signature":"S2"},{"type":"text","text":"b"},{"type":"tool_use","id":"2","name":"f","input":{"n":1}}`
	s := providertest.Serve(t, anthropic.Factory(), "", `{"content":[`+blocks+`],"stop_reason":"tool_use"}`,
		`{"content":[{"type":"redacted_thinking","data":"S3"},{"type":"text","text":"c"}]}`,
		`{"content":[{"type":"redacted_thinking","data":"S4"},{"type":"text","text":"d"}]}`, plain)
	s.Ask("hi")
	s.Answer("x", "y")
	s.Sent(`{"role":"assistant","content":[` + blocks + `]}`)

	s.System = "A new prompt."
	s.Forget()
	s.Ask("again")
	s.NotSent("S1", "S2", "S3")
	s.Ask("and again")
	s.Sent("S4")

	s.Messages[2].Content = "trimmed"
	s.Forget()
	s.Ask("once more")
	s.NotSent("thinking")
}

func TestHistoryIsAlwaysValid(t *testing.T) {
	s := providertest.Serve(t, anthropic.Factory(), `"cache":false`, `{"content":[{"type":"thinking","thinking":"t","signature":"S"},{"type":"text","text":" "}]}`)
	for _, id := range []string{"call_1", "call_1", "f:0"} {
		s.Messages = append(s.Messages,
			events.Message{Role: events.RoleAssistant, Content: "\n", Calls: []events.Call{{ID: id, Name: "f", Arguments: `{"cut`}}},
			events.Message{Role: events.RoleTool, CallID: id, IsError: true})
	}
	s.Ask("")
	s.Ask("hello?")
	for _, id := range []string{"call_1", "call_2", "call_3"} {
		s.Sent(`{"role":"assistant","content":[{"type":"tool_use","id":"` + id + `","name":"f","input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + id + `","is_error":true}`)
	}
	s.Sent(`true},{"type":"text","text":"(empty message)"},{"type":"text","text":"hello?"}]}]}`)
	s.NotSent("cache_control", "thinking")
}

func TestErrorInsideAStream(t *testing.T) {
	reply := providertest.Stream(`{"type":"content_block_start","content_block":{"type":"text","text":"hal"}}`, `{"type":"new_kind"}`) +
		"event: error\n" + providertest.Stream(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)
	got, failure := providertest.Serve(t, anthropic.Factory(), "", reply).Ask("hi")
	if failure == nil || failure.Kind != events.KindOverloaded || !failure.Retryable || got.Text != "hal" {
		t.Errorf("got %+v, %v", got, failure)
	}
}

func TestSettings(t *testing.T) {
	for settings, want := range map[string]string{
		`"thinking":true`:          `"thinking":{"type":"adaptive","display":"summarized"}`,
		`"thinking":false`:         `"thinking":{"type":"disabled"}`,
		`"thinking_budget":2000`:   `"max_tokens":18384,"model":"m","stream":true,"thinking":{"type":"enabled","budget_tokens":2000}`,
		`"reasoning_effort":"low"`: `"output_config":{"effort":"low"}`,
		`"cache_ttl":"1h"`:         `"ttl":"1h"`,
	} {
		s := providertest.Serve(t, anthropic.Factory(), settings, plain)
		s.Ask("hi")
		s.Sent(want)
	}
	for _, settings := range []string{`"thinking_budget":5`, `"thinking_budget":2000,"max_tokens":2000`, `"thinking_budget":2000,"thinking":false`, `"cache_ttl":"2h"`} {
		_, err := anthropic.Factory().New(plugin.Env{}, []byte(`{"api_key":"k",`+settings+`}`))
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || !strings.HasPrefix(settings, `"`+bad.Key+`"`) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
