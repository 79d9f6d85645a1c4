package transcript

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// Conversation reads the messages of a request that is still to be answered. It returns the last message
// of the user's, with any tool calls that follow it, and what came before, which is nil if nothing did.
func Conversation(messages []jsontext.Value) (*events.Prior, *events.UserMessage, error) {
	t := &Transcript{live: true}
	for i, raw := range messages {
		if err := t.add(raw); err != nil {
			return nil, nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if n := len(t.Steps); n == 0 || t.Steps[n-1].Message == nil && len(t.Steps[n-1].Results) == 0 {
		return nil, nil, errors.New("the last message must be the user's, or the result of a tool")
	}
	var history []events.Message
	var asked int
	for i, step := range t.Steps {
		if step.Message != nil {
			asked, history = len(history), append(history, events.Message{Role: events.RoleUser, Content: step.Message.Content, Images: step.Message.Images})
			continue
		}
		reply := session.AssistantMessage(uint64(i), step.Response)
		history = append(history, reply)
		for j, call := range reply.Calls {
			result := step.Results[j]
			if result == nil {
				return nil, nil, fmt.Errorf("the assistant's call %.80q to %.80s has no result", call.ID, call.Name)
			}
			history = append(history, events.Message{Role: events.RoleTool, CallID: call.ID, Tool: call.Name, Content: result.Content, Images: result.Images})
		}
	}
	last := &events.UserMessage{Content: history[asked].Content, Images: history[asked].Images, Steps: slices.Clone(history[asked+1:])}
	if asked == 0 && t.System == "" {
		return nil, last, nil
	}
	return &events.Prior{System: t.System, Messages: history[:asked]}, last, nil
}
