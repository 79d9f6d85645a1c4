package events

import (
	"encoding/json/jsontext"
	"time"
)

// ModelRequest asks a model to continue the conversation. It refers to the context and never copies it.
type ModelRequest struct {
	Model string `json:"model"`
	// Step counts the turn's model calls from 1.
	Step int `json:"step"`
	// Messages is how many messages of the conversation the model sees.
	Messages int `json:"messages"`
	// Digest covers the system prompt, the tools and those messages.
	Digest string `json:"digest"`
	// Question is set, with who asks it, if the model sees that in place of the conversation.
	Question *Question `json:"question,omitzero"`
	Consult
}

// ModelRebound moves the turn in progress, and those queued, to other settings of one of their models.
type ModelRebound struct {
	Binding
}

// ModelPartial is the text that had been streamed for the request named by its cause, as its turn was cancelled.
type ModelPartial struct {
	Text string `json:"text"`
}

// ModelResponse is a model's answer.
type ModelResponse struct {
	Text      string `json:"text,omitzero"`
	Reasoning string `json:"reasoning,omitzero"`
	Calls     []Call `json:"calls,omitempty"`
	Finish    Finish `json:"finish"`
	Usage     Usage  `json:"usage"`
	Opaque    Opaque `json:"opaque,omitzero"`
	// Logprobs is the provider's list, verbatim.
	Logprobs jsontext.Value `json:"logprobs,omitzero"`
	// ID and Model are the provider's names for the response and for what produced it.
	ID      string `json:"id,omitzero"`
	Model   string `json:"model,omitzero"`
	Request Sent   `json:"request,omitzero"`
	// FirstToken is the time from the start to the first streamed token.
	FirstToken Duration `json:"first_token,omitzero"`
	Run
}

// Size is the bytes of text, reasoning and arguments, which MaxValue limits.
func (r *ModelResponse) Size() int {
	size := len(r.Text) + len(r.Reasoning)
	for _, call := range r.Calls {
		size += len(call.Arguments)
	}
	return size
}

// Run says when an attempt ran on its worker.
type Run struct {
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// ModelError closes a model request that got no response: its attempts ran out, or the turn was cancelled.
type ModelError struct {
	Error Failure `json:"error"`
}

// Call is a model's request to run a tool.
type Call struct {
	// ID is the provider's. It may be empty or repeat, so the log keys calls by seq.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the model's text, which need not be valid JSON.
	Arguments string `json:"arguments"`
	Opaque    Opaque `json:"opaque,omitzero"`
}

// Opaque is provider state, such as a signature, that must go back unchanged in later requests.
// An adapter sends back only the formats that it wrote, so a session can change provider.
type Opaque struct {
	Format string         `json:"format"`
	Data   jsontext.Value `json:"data,omitzero"`
}

// Sent is enough, with the context, to rebuild the exact body of a model request.
type Sent struct {
	// Adapter and Version name the factory whose Render rebuilds it.
	Adapter string `json:"adapter"`
	Version string `json:"version"`
	// Params is the adapter's own text for everything in the body but the context.
	Params string `json:"params,omitzero"`
	SHA256 string `json:"sha256"`
}

// Finish says why a model stopped.
type Finish string

// The reasons for a model to stop.
const (
	FinishStop      Finish = "stop"
	FinishToolCalls Finish = "tool_calls"
	FinishLength    Finish = "length"         // cut off: its calls must not run
	FinishRefused   Finish = "content_filter" // the refusal's words are in Text
)

// Usage counts tokens. Input includes Cached.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
	Cached int64 `json:"cached"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Input += other.Input
	u.Output += other.Output
	u.Cached += other.Cached
}
