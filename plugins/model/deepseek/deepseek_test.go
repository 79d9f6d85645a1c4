package deepseek_test

import (
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/deepseek"
)

func TestEveryAssistantMessageHasReasoningAndContent(t *testing.T) {
	s := providertest.Serve(t, deepseek.Factory(), "",
		`{"choices":[{"message":{"content":null,"reasoning_content":"only thought"}}]}`,
		`{"choices":[{"message":{"content":null,"tool_calls":[{"id":"1","function":{"name":"f"}}]}}]}`)
	s.Tools = []events.ToolSpec{{Name: "f"}}
	s.Messages = []events.Message{{Role: events.RoleUser, Content: "hi"}, {Role: events.RoleAssistant, Content: "another model's"}}
	s.Ask("one")
	s.Ask("two")
	s.Answer("")
	s.Sent(`"content":"another model's","reasoning_content":""}`, `"content":"","reasoning_content":"only thought"}`, `"content":"","reasoning_content":"","tool_calls"`)
	s.NotSent("tool_choice", `"thinking"`)
}

func TestThinkingOff(t *testing.T) {
	s := providertest.Serve(t, deepseek.Factory(), `"thinking":false,"stream":false,"max_tokens":9`, `{"choices":[{"message":{}}]}`)
	s.Ask("hi")
	s.Sent(`{"max_tokens":9,"model":"m","thinking":{"type":"disabled"},"messages"`)
}

func TestNoResourcesIsRetried(t *testing.T) {
	reply := ": keep-alive\n\n" + providertest.Stream(`{"choices":[{"delta":{"content":"hal"},"finish_reason":"insufficient_system_resource"}]}`, "[DONE]")
	got, failure := providertest.Serve(t, deepseek.Factory(), "", reply).Ask("hi")
	if failure == nil || failure.Kind != events.KindOverloaded || !failure.Retryable || got.Text != "hal" {
		t.Errorf("got %+v, %v", got, failure)
	}
}
