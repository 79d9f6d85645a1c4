package openai

import (
	"encoding/json/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider/providertest"
)

const done = "[DONE]"

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }
func calls(list string) string    { return delta(`"tool_calls":[` + list + `]`) }
func finish(why string) string    { return `{"choices":[{"delta":{},"finish_reason":"` + why + `"}]}` }

func summary(r events.ModelResponse) string {
	words := []string{string(r.Finish)}
	for _, call := range r.Calls {
		words = append(words, call.ID+":"+call.Name+call.Arguments)
	}
	return strings.Join(words, " ")
}

func TestCallFragments(t *testing.T) {
	const a, b = `"arguments":"{\"d\":\"a\"}"`, `"arguments":"{\"d\":\"b\"}"`
	for name, c := range map[string]struct{ fragments, finish, want string }{
		"one index, two ids": {`{"index":0,"id":"1","function":{"name":"f",` + a + `}},{"index":0,"id":"2","function":{"name":"f",` + b + `}}`,
			"stop", `tool_calls 1:f{"d":"a"} 2:f{"d":"b"}`},
		"one index, no ids": {`{"index":0,"function":{"name":"f",` + a + `}},{"index":0,"function":{` + b + `}}`,
			"stop", `tool_calls :f{"d":"a"} :f{"d":"b"}`},
		"a repeat is not a second call": {`{"id":"1","function":{"name":"f",` + a + `}},{"id":"1","function":{"name":"f",` + a + `}}`,
			"stop", `tool_calls 1:f{"d":"a"}{"d":"a"}`},
		"braces in a string": {`{"id":"1","function":{"name":"f","arguments":"{\"d\":\"{x}"}},{"function":{"arguments":"{y}\"}"}}`,
			"tool_calls", `tool_calls 1:f{"d":"{x}{y}"}`},
		"interleaved": {`{"index":0,"id":"1","function":{"name":"f","arguments":"{"}},{"index":1,"id":"2","function":{"name":"g"}},{"index":0,"function":{"arguments":" }"}}`,
			"tool_calls", `tool_calls 1:f{ } 2:g{}`},
		"arguments as an object": {`{"id":"1","function":{"name":"f","arguments":{"n":1.0}}}`, "stop", `tool_calls 1:f{"n":1.0}`},
		"cut is never repaired":  {`{"id":"1","function":{"name":"f","arguments":"{\"path\":\"a\",\"content\":\"hal"}}`, "length", `length 1:f{"path":"a","content":"hal`},
		"filtered":               {`{"id":"1","function":{"name":"f"}}`, "content_filter", `content_filter 1:f`},
	} {
		got, failure := providertest.Serve(t, Factory(), "", providertest.Stream(calls(c.fragments), finish(c.finish), finish("stop"), done)).Ask("hi")
		if failure != nil || summary(got) != c.want {
			t.Errorf("%s: got %s, %v", name, summary(got), failure)
		}
	}
}

func TestSignatureInADeltaOfItsOwn(t *testing.T) {
	for _, index := range []string{"", `"index":1,`} {
		s := providertest.Serve(t, Factory(), "", providertest.Stream(
			calls(`{"id":"1","function":{"name":"f","arguments":"{}"}}`), calls(`{`+index+`"extra_content":{"google":{"thought_signature":"S"}}}`), finish("stop")))
		s.Ask("hi")
		s.Answer("")
		s.Sent(`"content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}}]}`)
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	for _, member := range []string{`"reasoning":"r"`, `"reasoning_content":"r"`, `"reasoning_content":""`} {
		s := providertest.Serve(t, Factory(), "", providertest.Stream(delta(member), done))
		s.Ask("hi")
		s.Ask("and?")
		s.Sent(`{"role":"assistant","content":"",` + member + `}`)
	}
}

func TestBrokenCharactersAndLogprobs(t *testing.T) {
	token := func(text, probability string) string {
		return `{"choices":[{"delta":{"content":"` + text + `"},"logprobs":{"content":[{"token":"` + text + `","logprob":` + probability + `}]}}],"error":null}`
	}
	s := providertest.Serve(t, Factory(), "", providertest.Stream(token(`\ud83d`, "-0.10"), token(`\ude00`, "-1e-999"), done))
	got, _ := s.Ask("hi")
	if want := "[{\"token\":\"\uFFFD\",\"logprob\":-0.10},{\"token\":\"\uFFFD\",\"logprob\":-1e-999}]"; got.Text != "😀" || s.Streamed().Text != "😀" || string(got.Logprobs) != want {
		t.Errorf("got %q, %s", got.Text, got.Logprobs)
	}
}

func TestRepliesThatAreNotAnswers(t *testing.T) {
	for reply, want := range map[string]events.FailureKind{
		providertest.Stream(delta(`"content":"hal"`)):            events.KindNetwork,
		providertest.Stream(done):                                events.KindServer,
		providertest.Stream(`{"choices":`, done):                 events.KindServer,
		providertest.Stream(finish("aborted"), done):             events.KindServer,
		`{"choices":[]}`:                                         events.KindServer,
		`{"error":{"type":"overloaded_error","message":"busy"}}`: events.KindOverloaded,
	} {
		if _, failure := providertest.Serve(t, Factory(), "", reply).Ask("hi"); failure == nil || failure.Kind != want || !failure.Retryable {
			t.Errorf("%q: got %#v", reply, failure)
		}
	}
}

func TestHistoryIsAlwaysValid(t *testing.T) {
	s := providertest.Serve(t, Factory(), "", providertest.Stream(finish("stop")))
	s.Messages = []events.Message{{Role: events.RoleAssistant, Calls: []events.Call{{ID: "1", Name: "f", Arguments: `{"a":`}, {ID: "2", Name: "no such", Arguments: "[]"}}}}
	s.Answer("", "")
	s.Sent(`{"name":"f","arguments":"{}"}`, `{"name":"invalid_name","arguments":"{}"}`, `{"role":"tool","tool_call_id":"1","name":"f","content":""}`)
}

func TestAirlineConversationsAreSentAsRecorded(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "data/airline/conversations.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	s := providertest.Serve(t, Factory(), "", providertest.Stream(finish("stop")))
	for line := range strings.Lines(string(data)) {
		var recorded struct {
			Messages []struct {
				Role    events.Role
				Content string
				Name    string
				CallID  string `json:"tool_call_id"`
				Calls   []struct {
					ID       string
					Function events.Call
				} `json:"tool_calls"`
			}
		}
		var want, got struct {
			Messages any `json:"messages"`
		}
		if json.Unmarshal([]byte(line), &recorded, json.MatchCaseInsensitiveNames(true)) != nil || json.Unmarshal([]byte(line), &want) != nil {
			t.Fatalf("cannot read %.100s", line)
		}
		s.Forget()
		s.System, s.Messages = recorded.Messages[0].Content, nil
		for _, m := range recorded.Messages[1:] {
			message := events.Message{Role: m.Role, Content: m.Content, CallID: m.CallID, Tool: m.Name}
			for _, call := range m.Calls {
				call.Function.ID = call.ID
				message.Calls = append(message.Calls, call.Function)
			}
			s.Messages = append(s.Messages, message)
		}
		s.Generate()
		if err := json.Unmarshal([]byte(s.Body), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("the request differs from %.100s", line)
		}
	}
}
