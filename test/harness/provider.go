package harness

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Message is a Chat Completions message.
type Message struct {
	Role       string `json:"role,omitzero"`
	Content    string `json:"content"`
	Name       string `json:"name,omitzero"`
	ToolCallID string `json:"tool_call_id,omitzero"`
	ToolCalls  []Call `json:"tool_calls,omitempty"`
}

// Call is a tool call in a Message.
type Call struct {
	// Index is set only in a stream.
	Index    *int     `json:"index,omitzero"`
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// Function is what a Call asks for.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Request is a request to a Provider.
type Request struct {
	Arrival  `json:"-"`
	Model    string    `json:"model"`
	Stream   bool      `json:"stream"`
	Messages []Message `json:"messages"`
}

// Last returns the newest message.
func (r *Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Reply is what a Provider does with a request. Each one counts 10 tokens in and 5 out.
type Reply struct {
	// Text is streamed a word at a time.
	Text  string
	Calls []Call
	// Pause holds a stream after its text.
	Pause *Gate
	// Cut drops the connection after the text.
	Cut bool
	// Instead, if set, is sent in place of a completion.
	Instead *Answer
}

// Provider is a Chat Completions server. Its entry is named "model".
type Provider struct{ mock }

// NewProvider starts a provider. Calls to reply may overlap.
func NewProvider(t testing.TB, reply func(*Request) Reply) *Provider {
	p := &Provider{}
	p.start(t, func(w http.ResponseWriter, arrival Arrival) {
		request := &Request{Arrival: arrival}
		if err := json.Unmarshal(arrival.Body, request); err != nil {
			t.Errorf("the provider got a malformed request: %v", err)
			return
		}
		switch r := reply(request); {
		case r.Instead != nil:
			r.Instead.write(w)
		case request.Stream:
			r.stream(w, request)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.MarshalWrite(w, r.last(choice{Message: &Message{Role: "assistant", Content: r.Text, ToolCalls: r.Calls}}))
		}
	})
	return p
}

// Entry implements Plugin.
func (p *Provider) Entry() Entry {
	return Entry{"model", `use: openai, model: mock, base_url: "` + p.URL + `"`}
}

// Obey is a model that does as it is told. Each line "call TOOL ARGUMENTS" of a user message becomes a call,
// and their results are repeated, joined by " | ". Any other message gets "you said: " and the message.
func Obey(r *Request) (reply Reply) {
	if r.Last().Role == "tool" {
		var results []string
		for i := len(r.Messages) - 1; r.Messages[i].Role == "tool"; i-- {
			results = slices.Insert(results, 0, r.Messages[i].Content)
		}
		return Reply{Text: strings.Join(results, " | ")}
	}
	for line := range strings.Lines(r.Last().Content) {
		if order, ok := strings.CutPrefix(strings.TrimSpace(line), "call "); ok {
			name, arguments, _ := strings.Cut(order, " ")
			reply.Calls = append(reply.Calls, Call{ID: fmt.Sprint("call_", len(reply.Calls)), Type: "function", Function: Function{name, arguments}})
		}
	}
	if reply.Calls == nil {
		reply.Text = "you said: " + r.Last().Content
	}
	return reply
}

type completion struct {
	Choices []choice       `json:"choices"`
	Usage   map[string]int `json:"usage,omitempty"`
}

type choice struct {
	Delta   *Message `json:"delta,omitzero"`
	Message *Message `json:"message,omitzero"`
	Finish  string   `json:"finish_reason,omitzero"`
}

func (r *Reply) last(c choice) completion {
	if c.Finish = "stop"; len(r.Calls) > 0 {
		c.Finish = "tool_calls"
	}
	return completion{[]choice{c}, map[string]int{"prompt_tokens": 10, "completion_tokens": 5}}
}

func (r *Reply) stream(w http.ResponseWriter, request *Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(c completion) {
		data, _ := json.Marshal(c)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		send(completion{Choices: []choice{{Delta: &Message{Content: word}}}})
	}
	_ = http.NewResponseController(w).Flush()
	if r.Pause != nil && !r.Pause.Pass(request.Context) || r.Cut {
		panic(http.ErrAbortHandler)
	}
	calls := slices.Clone(r.Calls)
	for i := range calls {
		calls[i].Index = &i
	}
	send(r.last(choice{Delta: &Message{ToolCalls: calls}}))
	fmt.Fprint(w, "data: [DONE]\n\n")
}
