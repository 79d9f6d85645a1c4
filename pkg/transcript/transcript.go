// Package transcript reads a conversation, for strategies and hooks: it finds its turns and steps, and writes it as text.
package transcript

import (
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// FromRuntime starts a note, so that the model does not take it for the user's words.
const FromRuntime = "[Note from the runtime, not the user] "

// Start returns the index of the message that the turn answers, or 0 if a worker was not sent it.
func Start(turn *plugin.Turn) int {
	for i := len(turn.Messages) - 1; i > 0; i-- {
		if m := &turn.Messages[i]; m.Role == events.RoleUser && m.Content == turn.Message {
			return i
		}
	}
	return 0
}

// Exchange is a call and its result.
type Exchange struct {
	Call   *events.Call
	Result *events.Message
}

// LastStep returns the results that the messages end with, and the messages before the response that called for them.
// If they end with no result, it returns none, and all but the last message.
func LastStep(messages []events.Message) (step []Exchange, before []events.Message) {
	at := len(messages) - 1
	for at >= 0 && messages[at].Role == events.RoleTool {
		at--
	}
	if at < 0 {
		return nil, nil
	}
	calls, results := messages[at].Calls, messages[at+1:]
	for i := range min(len(calls), len(results)) {
		step = append(step, Exchange{&calls[i], &results[i]})
	}
	return step, messages[:at]
}

// Cut returns how many of the oldest messages must go for the rest to be within both limits.
// It is a cut that the runtime makes as it is, so the latest step stays even if it is past them.
func Cut(turn *plugin.Turn, maxMessages, maxBytes int) int {
	start, count, bytes := Start(turn), len(turn.Messages), 0
	cut := 0
	for i, m := range slices.Backward(turn.Messages) {
		if bytes += m.Size(); cut > 0 && (count-i > maxMessages || bytes > maxBytes) {
			break
		}
		if m.Role == events.RoleUser || m.Role == events.RoleAssistant && i > start {
			cut = i
		}
	}
	return cut
}
