// Package chat is the Chat Completions wire format, with the variations of the servers that speak it.
package chat

import (
	"encoding/json/jsontext"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// Path follows a base URL.
const Path = "chat/completions"

const geminiHost = "@generativelanguage.googleapis.com"

// unsigned stands in for the signature that Gemini demands on a call, when another model made it.
var unsigned = jsontext.Value(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// Codec implements provider.Codec.
type Codec struct {
	// Format is provider.Params.Format.
	Format string
	// AlwaysReasoning gives every assistant message a content that is not null and, if the request
	// has tools, a reasoning_content, whichever model wrote it. DeepSeek demands both.
	AlwaysReasoning bool

	hasTools bool
	// awaited counts the results that the step still lacks, and images holds those of the others.
	awaited int
	images  []contentPart
}

type message struct {
	Role             events.Role    `json:"role"`
	ToolCallID       string         `json:"tool_call_id,omitzero"`
	Name             string         `json:"name,omitzero"`
	Content          *string        `json:"content"`
	ReasoningContent *string        `json:"reasoning_content,omitzero"`
	Reasoning        string         `json:"reasoning,omitzero"`
	ReasoningDetails jsontext.Value `json:"reasoning_details,omitzero"`
	ExtraContent     jsontext.Value `json:"extra_content,omitzero"`
	ToolCalls        []toolCall     `json:"tool_calls,omitzero"`
}

type toolCall struct {
	ID           string         `json:"id"`
	Type         string         `json:"type"`
	Function     function       `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content,omitzero"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type tool struct {
	Type     string          `json:"type"`
	Function events.ToolSpec `json:"function"`
}

// state is what an assistant message must carry back to the server that wrote it.
type state struct {
	// Field is the member that the reasoning came in.
	Field        string         `json:"field,omitzero"`
	Details      jsontext.Value `json:"reasoning_details,omitzero"`
	ExtraContent jsontext.Value `json:"extra_content,omitzero"`
}

// The members that reasoning comes in.
const (
	fieldReasoningContent = "reasoning_content"
	fieldReasoning        = "reasoning"
)

// Open implements provider.Codec.
func (c *Codec) Open(w *provider.Writer, system string, tools []events.ToolSpec) {
	if c.hasTools = len(tools) > 0; c.hasTools {
		w.Raw(`,"tools":[`)
		for _, spec := range tools {
			spec.Parameters = provider.Schema(&spec)
			w.Element(&tool{"function", spec})
		}
		w.Raw("]")
	}
	w.Raw(`,"messages":[`)
	if system != "" {
		w.Element(&message{Role: "system", Content: &system})
	}
}

// Message implements provider.Codec.
func (c *Codec) Message(w *provider.Writer, m *events.Message) {
	out := message{Role: m.Role, Content: &m.Content}
	switch {
	case m.Role == events.RoleTool:
		c.result(w, m)
	case m.Role == events.RoleAssistant:
		c.awaited = len(m.Calls)
		c.addReasoning(w, m, &out)
		c.addCalls(w, m, &out)
		w.Element(&out)
	case len(m.Images) > 0:
		w.Element(&picturedMessage{m.Role, appendParts(nil, m.Content, m.Images)})
	default:
		w.Element(&out)
	}
}

func (c *Codec) addReasoning(w *provider.Writer, m *events.Message, out *message) {
	var kept state
	w.Restore(m.Opaque, c.Format, &kept)
	out.ReasoningDetails, out.ExtraContent = kept.Details, kept.ExtraContent
	switch {
	case kept.Field == fieldReasoningContent, c.AlwaysReasoning && c.hasTools:
		out.ReasoningContent = &m.Reasoning
	case kept.Field == fieldReasoning:
		out.Reasoning = m.Reasoning
	}
}

func (c *Codec) addCalls(w *provider.Writer, m *events.Message, out *message) {
	if len(m.Calls) == 0 {
		return
	}
	if m.Content == "" && !c.AlwaysReasoning {
		out.Content = nil
	}
	out.ToolCalls = make([]toolCall, len(m.Calls))
	for i := range m.Calls {
		call := &m.Calls[i]
		out.ToolCalls[i] = toolCall{ID: call.ID, Type: "function", Function: function{provider.ToolName(call.Name), provider.Arguments(call)}}
		w.Restore(call.Opaque, c.Format, &out.ToolCalls[i].ExtraContent)
	}
	if first := &out.ToolCalls[0]; first.ExtraContent == nil && strings.HasSuffix(c.Format, geminiHost) {
		first.ExtraContent = unsigned
	}
}

// Tail implements provider.Codec.
func (c *Codec) Tail() string { return "]}" }

// Decoder implements provider.Codec.
func (c *Codec) Decoder(reply *provider.Reply) provider.Decoder { return &decoder{reply: reply} }
