package mock

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/internal/transcript"
)

// Unrecorded is the model's reply where a recorded conversation has ended.
const Unrecorded = "The recording ends here."

const tagFormat = "[%d] "

// Tag returns what the first message of the conversation with that index must start with.
func Tag(conversation int) string { return fmt.Sprintf(tagFormat, conversation) }

// Recorded serves a model and tools that answer as those of some conversations did.
// The model refuses a request that lacks any of the messages so far.
func Recorded(conversations []*transcript.Transcript) http.Handler {
	// A call's place travels as one more argument, so that the tool can find its result.
	type place struct{ Conversation, Step, Call int }
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", withBody(func(w http.ResponseWriter, _ *http.Request, body []byte) error {
		var request chat.Request
		var at place
		if err := json.Unmarshal(body, &request); err != nil {
			return err
		}
		messages := slices.DeleteFunc(request.Messages, func(m chat.Message) bool { return m.Role == "system" })
		if _, err := fmt.Sscanf(messages[0].Content, tagFormat, &at.Conversation); err != nil {
			return err
		}
		steps := conversations[at.Conversation].Steps
		for ; len(messages) > 0 && at.Step < len(steps); at.Step++ {
			for _, text := range texts(steps[at.Step]) {
				if len(messages) == 0 || !strings.HasSuffix(messages[0].Content, text) {
					return fmt.Errorf("conversation %d departs from its recording at step %d", at.Conversation, at.Step)
				}
				messages = messages[1:]
			}
		}
		if at.Step == len(steps) || steps[at.Step].Response == nil {
			return respond(w, body, chat.Message{Content: Unrecorded})
		}
		response := steps[at.Step].Response
		message := chat.Message{Content: response.Text}
		for i, call := range response.Calls {
			arguments := fmt.Sprintf(`{"Conversation":%d,"Step":%d,"Call":%d,"recorded":%s}`, at.Conversation, at.Step, i, call.Arguments)
			message.Calls = append(message.Calls, chat.NewCall("call_"+strconv.Itoa(at.Step*100+i), call.Name, arguments))
		}
		return respond(w, body, message)
	}))
	mux.Handle("POST /tools/", withBody(func(w http.ResponseWriter, _ *http.Request, body []byte) error {
		var at place
		if err := json.Unmarshal(body, &at); err != nil {
			return err
		}
		_, err := w.Write([]byte(texts(conversations[at.Conversation].Steps[at.Step])[1+at.Call]))
		return err
	}))
	return mux
}

// texts returns those of the messages that a step adds to its conversation.
func texts(step transcript.Step) []string {
	if step.Message != nil {
		return []string{step.Message.Content}
	}
	texts := make([]string, 1+len(step.Results))
	texts[0] = step.Response.Text
	for i, result := range step.Results {
		if result != nil {
			texts[1+i] = result.Content
		}
	}
	return texts
}
