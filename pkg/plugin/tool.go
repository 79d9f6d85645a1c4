package plugin

import (
	"context"
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/events"
)

// Tool runs calls. Unless it is also a Toolset, it is one tool, which the config names and describes.
type Tool interface {
	// Call makes one attempt, and stops when ctx ends.
	//
	// A result is the tool's answer, good or bad, and goes to the model. An error means that there
	// is no answer: an idempotent call is retried if the error is a retryable *events.Failure, and an
	// unsafe call's outcome is unknown unless the Failure says NotRun.
	Call(ctx context.Context, call ToolCall) (ToolResult, error)
}

// Toolset is a Tool that describes itself.
type Toolset interface {
	Tool
	// Tools lists what it offers now. It is called often, from Start on, and must not block.
	Tools() []ToolInfo
}

// ToolInfo describes a tool. Its name matches ^[a-zA-Z0-9_-]{1,64}$, which every provider accepts.
type ToolInfo struct {
	events.ToolSpec
	Idempotent bool `json:"idempotent,omitzero"`
	// Probe says that the tool is a Prober that can tell what became of this tool's calls.
	Probe bool `json:"probe,omitzero"`
}

// Prober is a tool that can find out what became of a call whose outcome is unknown.
type Prober interface {
	// CanProbe reports whether its settings allow that.
	CanProbe() bool
	// Probe looks the call up by its key, and changes nothing. The call may still be on its
	// way, so Failed is only for one that can no longer take effect.
	Probe(ctx context.Context, call ToolCall) (Finding, error)
}

// Finding is what a probe found.
type Finding struct {
	// Outcome is Succeeded or Failed. Anything else leaves the call to a person.
	Outcome string `json:"outcome"`
	// Result is what the tool would have answered.
	Result string `json:"result,omitzero"`
}

// The outcomes that settle a call.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
)

// ToolCall is one call of a tool.
type ToolCall struct {
	// Tool is the name that the model used.
	Tool string `json:"tool"`
	// Arguments is a JSON object that fits the tool's schema, as the model wrote it.
	Arguments jsontext.Value `json:"arguments"`
	// Key is unique to the call and the same on every attempt.
	Key string `json:"key"`
	// Idempotent says that the call may be repeated. Otherwise nothing may ever send it twice.
	Idempotent bool   `json:"idempotent,omitzero"`
	SessionID  string `json:"session_id"`
	User       string `json:"user,omitzero"`
	// Traceparent is the W3C trace context to pass on.
	Traceparent string `json:"traceparent,omitzero"`
}

// ToolResult is a tool's answer.
type ToolResult struct {
	// Content is UTF-8 text of at most events.MaxValue bytes. The worker turns anything else into
	// an error result that says so, so a tool need read no more than MaxValue+1 bytes.
	Content string `json:"content"`
	// Images count towards that limit.
	Images  []events.Image `json:"images,omitempty"`
	IsError bool           `json:"is_error,omitzero"`
}
