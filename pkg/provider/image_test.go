package provider_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/deepseek"
	"github.com/reel/reel/plugins/model/openai"
)

// pictured is a conversation with an image from the user, "VVVV" in base64, and one from the first of two tools, "VFRU".
func pictured() []events.Message {
	return []events.Message{
		{Role: events.RoleUser, Images: []events.Image{{MediaType: "image/png", Data: []byte("UUU")}}},
		{Role: events.RoleAssistant, Calls: []events.Call{{ID: "a", Name: "f"}, {ID: "b", Name: "f"}}},
		{Role: events.RoleTool, CallID: "a", Tool: "f", Content: "one", Images: []events.Image{{MediaType: "image/gif", Data: []byte("TTT")}}},
		{Role: events.RoleTool, CallID: "b", Tool: "f", Content: "two"},
	}
}

func TestImagesInEachFormat(t *testing.T) {
	for format, want := range map[string][]string{
		"chat": {
			`{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,VVVV"}}]}`,
			`"content":"one"},{"role":"tool","tool_call_id":"b","name":"f","content":"two"},{"role":"user","content":[{"type":"text","text":"[From the result of the call a`,
			`{"url":"data:image/gif;base64,VFRU"}}]}]}`,
		},
		"anthropic": {
			`{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"VVVV"}}]}`,
			`"tool_use_id":"a","content":[{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"VFRU"}},{"type":"text","text":"one"}]}`,
		},
		"responses": {
			`{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,VVVV","detail":"auto"}]}`,
			`"output":[{"type":"input_text","text":"one"},{"type":"input_image","image_url":"data:image/gif;base64,VFRU","detail":"auto"}]`,
			`"output":"two"`,
		},
	} {
		provider.Intercept(t, func(*http.Request) *http.Response {
			return answer(http.StatusOK, "", strings.NewReader(signedReplies[format]))
		})
		session := providertest.NewSession(t, formats[format][0], keys, `{"base_url":"http://127.0.0.1:81","model":"m","images":true}`)
		session.Messages = pictured()
		session.Generate()
		session.Sent(want...)
	}
}

func TestPromptedResultsKeepTheirImages(t *testing.T) {
	session := providertest.Serve(t, openai.Factory(), `"tool_calling":"prompt"`, hello)
	session.Messages = pictured()
	session.Generate()
	session.Sent(`two\n</tool_response>"},{"type":"image_url","image_url":{"url":"data:image/gif;base64,VFRU"}}`)
}

func TestTextStandsForImagesThatAModelCannotTake(t *testing.T) {
	for _, session := range []*providertest.Session{
		providertest.Serve(t, deepseek.Factory(), "", hello), providertest.Serve(t, openai.Factory(), `"images":false`, hello),
	} {
		session.Messages = pictured()
		session.Generate()
		session.Sent(`"content":"[An image (image/png, 3 bytes) is left out`, `"content":"one\n[An image (image/gif`)
		session.NotSent("image_url")
	}
}

func TestARefusedImageDoesNotWedgeTheConversation(t *testing.T) {
	status := http.StatusBadRequest
	provider.Intercept(t, func(*http.Request) *http.Response { return answer(status, "", strings.NewReader(hello)) })
	session := providertest.NewSession(t, openai.Factory(), keys, local)
	session.Messages = pictured()
	for _, retryable := range []bool{true, false} { // without images, they cannot be the cause
		if _, failure := session.Generate(); failure == nil || failure.Retryable != retryable {
			t.Fatalf("got %+v, want retryable to be %v", failure, retryable)
		}
	}
	session.NotSent("image_url")

	status = http.StatusOK
	session.Messages = append(session.Messages, events.Message{Role: events.RoleUser, Images: []events.Image{{MediaType: "image/png", Data: []byte("new")}}})
	session.Generate()
	session.Sent("is left out", "base64,bmV3")
	session.NotSent("VVVV")
}
