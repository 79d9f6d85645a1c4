package telemetry

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/pkg/events"
)

// A collector refuses a whole batch that is too large, so a span holds only so many bytes of each text,
// and so many messages and calls. The log has the rest.
const maxText, maxItems = 4 << 10, 16

// CapturesContent reports whether spans may hold what users, models and tools said.
func CapturesContent() bool {
	return strings.EqualFold(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"), "true")
}

// message and part are the GenAI conventions' form of a conversation.
type message struct {
	Role   events.Role   `json:"role"`
	Parts  []part        `json:"parts"`
	Finish events.Finish `json:"finish_reason,omitzero"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitzero"`
	ID        string `json:"id,omitzero"`
	Name      string `json:"name,omitzero"`
	Arguments string `json:"arguments,omitzero"`
	Response  string `json:"response,omitzero"`
}

// CaptureInput adds the system prompt and the messages since the model last spoke, if content is captured.
// Earlier messages are in earlier spans.
func CaptureInput(span trace.Span, context events.Context, redact func(string) string) {
	if !span.IsRecording() || !CapturesContent() {
		return
	}
	if context.System != "" {
		setJSON(span, "gen_ai.system_instructions", []part{{Type: "text", Content: cut(redact(context.System))}})
	}
	from := len(context.Messages)
	for from > max(0, len(context.Messages)-maxItems) && context.Messages[from-1].Role != events.RoleAssistant {
		from--
	}
	var input []message
	for _, m := range context.Messages[from:] {
		said := part{Type: "text", Content: cut(redact(m.Content))}
		if m.Role == events.RoleTool {
			said = part{Type: "tool_call_response", ID: cut(m.CallID), Response: said.Content}
		}
		input = append(input, message{Role: m.Role, Parts: []part{said}})
	}
	setJSON(span, "gen_ai.input.messages", input)
}

// CaptureArguments adds a tool call's arguments, if content is captured.
func CaptureArguments(span trace.Span, arguments jsontext.Value, redact func(string) string) {
	if span.IsRecording() && CapturesContent() {
		span.SetAttributes(attribute.String("gen_ai.tool.call.arguments", cut(redact(string(arguments)))))
	}
}

func captureResult(span trace.Span, result *events.ToolResult) {
	if CapturesContent() {
		span.SetAttributes(attribute.String("gen_ai.tool.call.result", cut(result.Content)))
	}
}

func captureOutput(span trace.Span, response *events.ModelResponse) {
	if !CapturesContent() {
		return
	}
	var parts []part
	if response.Reasoning != "" {
		parts = append(parts, part{Type: "reasoning", Content: cut(response.Reasoning)})
	}
	if response.Text != "" {
		parts = append(parts, part{Type: "text", Content: cut(response.Text)})
	}
	for _, call := range response.Calls[:min(len(response.Calls), maxItems)] {
		parts = append(parts, part{Type: "tool_call", ID: cut(call.ID), Name: cut(call.Name), Arguments: cut(call.Arguments)})
	}
	setJSON(span, "gen_ai.output.messages", []message{{events.RoleAssistant, parts, response.Finish}})
}

func setJSON[T message | part](span trace.Span, key string, list []T) {
	data, _ := json.Marshal(list, jsontext.AllowInvalidUTF8(true)) // strings alone cannot fail
	span.SetAttributes(attribute.String(key, string(data)))
}

// cut shortens text to maxText. It must come after redaction, which would miss half a secret.
func cut(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
