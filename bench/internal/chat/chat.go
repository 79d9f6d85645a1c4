// Package chat is as much of the Chat Completions format as the mock model and the peers' agents need.
package chat

import "encoding/json/jsontext"

// Request asks for the next message.
type Request struct {
	Model    string         `json:"model"`
	Messages []Message      `json:"messages"`
	Tools    jsontext.Value `json:"tools,omitzero"`
	Stream   bool           `json:"stream,omitzero"`
}

// Message is one entry of a conversation. The peers store it with encoding/json, which reads these tags too.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content,omitempty"`
	Calls   []Call `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// Function names a call's tool.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// NewCall returns a call of a function.
func NewCall(id, name, arguments string) Call { return Call{id, "function", Function{name, arguments}} }

// Response answers a Request.
type Response struct {
	ID      string   `json:"id"`
	Model   string   `json:"model"`
	Choices []Choice `json:"choices"`
	Usage   Usage    `json:"usage"`
}

// Choice is a message, and why the model stopped.
type Choice struct {
	Message Message `json:"message"`
	Finish  string  `json:"finish_reason"`
}

// Usage counts tokens.
type Usage struct {
	Input  int `json:"prompt_tokens"`
	Output int `json:"completion_tokens"`
}
