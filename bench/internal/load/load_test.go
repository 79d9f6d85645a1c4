package load_test

import (
	"context"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/web"
)

// agent is a runtime that stores nothing, and changes the history before each request.
func agent(url string, change func([]chat.Message) []chat.Message) load.Ask {
	return func(ctx context.Context, _, prompt string) (string, error) {
		for history := []chat.Message{{Role: "user", Content: prompt}}; ; {
			response, err := web.Post[chat.Response](ctx, url+"/v1/chat/completions", chat.Request{Messages: change(slices.Clone(history))})
			if err != nil {
				return "", err
			}
			reply := response.Choices[0].Message
			if len(reply.Calls) == 0 {
				return reply.Content, nil
			}
			result, err := web.Fetch(ctx, url+"/tools/lookup", []byte(reply.Calls[0].Function.Arguments))
			if err != nil {
				return "", err
			}
			history = append(history, reply, chat.Message{Role: "tool", CallID: reply.Calls[0].ID, Content: string(result)})
		}
	}
}

func TestOnlyAnIntactHistoryPassesTheCheck(t *testing.T) {
	server := httptest.NewServer(mock.Handler())
	defer server.Close()
	for name, change := range map[string]func([]chat.Message) []chat.Message{
		"intact": func(history []chat.Message) []chat.Message { return history },
		"reordered": func(history []chat.Message) []chat.Message {
			slices.Reverse(history[1:])
			return history
		},
		"cut": func(history []chat.Message) []chat.Message {
			last := &history[len(history)-1]
			last.Content = last.Content[:min(len(last.Content), 199)]
			return history
		},
	} {
		result, err := load.Workload{Sessions: 5, AtOnce: 2, Steps: 3, Size: 200}.Run(t.Context(), agent(server.URL, change))
		if err != nil || result.Steps != 15 {
			t.Fatalf("%s: %d steps, %v", name, result.Steps, err)
		}
		if err := result.Check(); (err == nil) != (name == "intact") {
			t.Errorf("%s: the check says %v", name, err)
		}
	}
}
