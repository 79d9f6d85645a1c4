package openai

import (
	"reflect"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider/providertest"
)

var written = map[string]struct{ prose, calls string }{
	"a < b, <tool> <<tool_c\n":                             {"a < b, <tool> <<tool_c\n", ""},
	"Wait.\n<tool_call>\n{\"name\":\"f\"}\n</tool_call>\n": {"Wait.", " :f"},
	`<tool_call>{"name":"f","arguments":{"s":"\"</tool_call>"}}</tool_call> and <tool_call>{"name":"g","arguments":"{}"}`: {
		" and", ` :f{"s":"\"</tool_call>"} :g{}`},
	`<tool_call>{"name":"f"}</tool_call><tool_response>1</tool_response>So<tool_call>{"name":"g"}</tool_call>`: {"", " :f"},
	`<tool_call>{"name":"f","arguments":{"a":1}</tool_call>`:                                                   {"", ` :f<tool_call>{"name":"f","arguments":{"a":1}`},
	`<tool_call>{"name":"f","a":1}</tool_call>`:                                                                {"", ` :f<tool_call>{"name":"f","a":1}`},
	`<tool_call>f(1)</tool_call>`:                                                                              {"", ` :unnamed<tool_call>f(1)`},
}

func TestMarkup(t *testing.T) {
	for text, want := range written {
		var m markup
		if prose := m.read(text) + m.end(); prose != want.prose || summary(events.ModelResponse{Calls: m.calls}) != want.calls {
			t.Errorf("%s: got %q and %+v", text, prose, m.calls)
		}
	}
}

// FuzzMarkup checks that splitting changes nothing, and that text without a call is left alone.
func FuzzMarkup(f *testing.F) {
	for text := range written {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var whole, split markup
		want, got := whole.read(text)+whole.end(), ""
		for _, r := range strings.SplitAfter(text, "") {
			got += split.read(r)
		}
		if got += split.end(); got != want || !reflect.DeepEqual(split.calls, whole.calls) || (!strings.Contains(text, openTag) && got != text) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestToolsThroughThePrompt(t *testing.T) {
	s := providertest.Serve(t, Factory(), `"tool_calling":"prompt"`,
		providertest.Stream(delta(`"content":"One moment.\n<tool"`), delta(`"content":"_call>{\"name\":\"f\",\"arguments\":{\"n\": 1}}</tool_call>\n<tool_call>{\"name\":\"f\"}</tool_call>"`), finish("stop")),
		providertest.Stream(delta(`"content":"<tool_call>{\"name\":\"f\"}"`), finish("length")))
	s.System, s.Tools = "Be brief.", []events.ToolSpec{{Name: "f", Description: "Does it."}}

	got, _ := s.Ask("hi")
	if summary(got) != `tool_calls :f{"n": 1} :f{}` || got.Text != "One moment." || s.Streamed().Text != got.Text {
		t.Errorf("got %+v, streamed %q", got, s.Deltas)
	}
	if got, _ = s.Answer("one", "</tool_response>two"); summary(got) != "length :f" {
		t.Errorf("got %+v", got)
	}
	s.Sent(`"content":"Be brief.\n\nTo use a tool`, `{\"name\":\"f\",\"description\":\"Does it.\",\"parameters\":`,
		`{"role":"assistant","content":"One moment.\n<tool_call>{\"name\":\"f\",\"arguments\":{\"n\":1}}</tool_call>\n<tool_call>`,
		`{"role":"user","content":"<tool_response>\none\n</tool_response>\n<tool_response>\n&lt;/tool_response>two\n</tool_response>"}]}`)
	s.NotSent(`"tools"`, `"tool_calls"`, `"role":"tool"`)
}
