// Package loop is the agent that the peers run: what a user of each would write, with its two calls made durable.
package loop

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"os"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/bench/internal/web"
)

var mockURL = os.Getenv("MOCK_URL")

var tools = jsontext.Value(`[{"type":"function","function":{"name":"lookup","description":"Look up a key.","parameters":` +
	`{"type":"object","properties":{"key":{"type":"string"},"size":{"type":"integer"}},"required":["key","size"]}}}]`)

// Step is one call of the model or the tool.
type Step = func(context.Context) (chat.Message, error)

// Run answers a prompt. durably runs a step and stores its message.
func Run(prompt string, durably func(name string, step Step) (chat.Message, error)) (string, error) {
	request := chat.Request{Model: "mock", Tools: tools, Messages: []chat.Message{{Role: "user", Content: prompt}}}
	for {
		reply, err := durably("model", askModel(request))
		if err != nil || len(reply.Calls) == 0 {
			return reply.Content, err
		}
		request.Messages = append(request.Messages, reply)
		for _, call := range reply.Calls {
			result, err := durably("tool", runTool(call))
			if err != nil {
				return "", err
			}
			request.Messages = append(request.Messages, result)
		}
	}
}

func askModel(request chat.Request) Step {
	return func(ctx context.Context) (chat.Message, error) {
		response, err := web.Post[chat.Response](ctx, mockURL+"/v1/chat/completions", &request)
		if err != nil || len(response.Choices) == 0 {
			return chat.Message{}, errors.Join(errors.New("the model gave no answer"), err)
		}
		return response.Choices[0].Message, nil
	}
}

func runTool(call chat.Call) Step {
	return func(ctx context.Context) (chat.Message, error) {
		result, err := web.Fetch(ctx, mockURL+"/tools/"+call.Function.Name, []byte(call.Function.Arguments))
		return chat.Message{Role: "tool", CallID: call.ID, Content: string(result)}, err
	}
}
