package provider_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/providertest"
)

var signedReplies = map[string]string{
	"chat": `{"choices":[{"message":{"content":"said","reasoning_details":[{"type":"reasoning.encrypted","data":"SIGNED"}],
		"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"},"extra_content":{"signature":"SIGNED"}}]}}]}`,
	"anthropic": `{"content":[{"type":"redacted_thinking","data":"SIGNED"},{"type":"text","text":"said"},{"type":"tool_use","id":"c","name":"f","input":{}}]}`,
	"responses": `{"output":[{"type":"reasoning","encrypted_content":"SIGNED"},{"type":"message","content":[{"text":"said"}]},{"type":"function_call","call_id":"c","name":"f"}]}`,
}

func TestStateGoesBackOnlyToItsAuthor(t *testing.T) {
	for from, reply := range signedReplies {
		provider.Intercept(t, func(*http.Request) *http.Response { return answer(http.StatusOK, "", strings.NewReader(reply)) })
		first := providertest.NewSession(t, formats[from][0], keys, local)
		if got, failure := first.Ask("hi"); got.Finish != events.FinishToolCalls {
			t.Fatalf("%s: got %+v, %v", from, got, failure)
		}
		for to := range signedReplies {
			for _, settings := range []string{local, `{"base_url":"http://127.0.0.1:81","model":"m"}`} {
				next := providertest.NewSession(t, formats[to][0], keys, settings)
				next.Messages = append(next.Messages, first.Messages...)
				next.Answer("result")
				next.Sent(`"said"`, `"f"`, `"result"`)
				if to == from && settings == local {
					next.Sent("SIGNED")
				} else {
					next.NotSent("SIGNED")
				}
			}
		}
	}
}

func TestGeminiAcceptsForeignCalls(t *testing.T) {
	provider.Intercept(t, func(*http.Request) *http.Response { return answer(http.StatusOK, "", strings.NewReader(hello)) })
	session := connect(t, "https://generativelanguage.googleapis.com/v1beta/openai/")
	session.Messages = []events.Message{{Role: events.RoleAssistant, Calls: []events.Call{{ID: "a", Name: "f"}, {ID: "b", Name: "f"}}}}
	session.Answer("", "")
	if strings.Count(session.Body, "skip_thought_signature_validator") != 1 {
		t.Errorf("got %s", session.Body)
	}
}
