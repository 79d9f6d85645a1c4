package openairesponses

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

type tool struct {
	Type string `json:"type"`
	events.ToolSpec
	// Strict is sent as false, since strict mode refuses most schemas and makes optional arguments required.
	Strict bool `json:"strict"`
}

// label is what a message or call must carry back besides its content.
type label struct {
	// ID ties the item to the reasoning before it.
	ID    string `json:"id,omitzero"`
	Phase string `json:"phase,omitzero"`
}

type plainMessage struct {
	Role    events.Role `json:"role"`
	Content string      `json:"content"`
	Phase   string      `json:"phase,omitzero"`
}

type outputMessage struct {
	Type string `json:"type"`
	label
	Role    events.Role  `json:"role"`
	Status  string       `json:"status"`
	Content []outputText `json:"content"`
}

type outputText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

type functionCall struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type functionOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output input  `json:"output"`
}

type userMessage struct {
	Role    events.Role `json:"role"`
	Content input       `json:"content"`
}

// input is what a user or a tool said: a string or, if it has images, a list of parts.
type input struct{ *events.Message }

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	ImageURL string `json:"image_url,omitzero"`
	Detail   string `json:"detail,omitzero"`
}

func (in input) MarshalJSONTo(enc *jsontext.Encoder) error {
	if len(in.Images) == 0 {
		return enc.WriteToken(jsontext.String(in.Content))
	}
	var parts []inputPart
	if in.Content != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: in.Content})
	}
	for _, image := range in.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: provider.DataURL(image), Detail: "auto"})
	}
	return json.MarshalEncode(enc, parts)
}

type codec struct {
	format string
	ids    provider.CallIDs
}

func (c *codec) Open(w *provider.Writer, system string, tools []events.ToolSpec) {
	if system != "" {
		w.Raw(`,"instructions":`)
		w.Value(system)
	}
	if len(tools) > 0 {
		w.Raw(`,"tools":[`)
		for _, spec := range tools {
			spec.Parameters = provider.Schema(&spec)
			w.Element(&tool{Type: "function", ToolSpec: spec})
		}
		w.Raw("]")
	}
	w.Raw(`,"input":[`)
}

func (c *codec) Message(w *provider.Writer, m *events.Message) {
	switch m.Role {
	case events.RoleUser:
		w.Element(&userMessage{m.Role, input{m}})
	case events.RoleTool:
		w.Element(&functionOutput{"function_call_output", c.ids.Result(m.CallID), input{m}})
	case events.RoleAssistant:
		var layout []provider.Part
		w.Restore(m.Opaque, c.format, &layout)
		for _, part := range provider.Arrange(layout, m) {
			c.part(w, &part)
		}
	}
}

func (c *codec) part(w *provider.Writer, part *provider.Part) {
	if part.Kind == provider.PartState {
		w.Element(part.Data)
		return
	}
	var kept label
	if part.Data != nil {
		w.Check(json.Unmarshal(part.Data, &kept))
	}
	switch call := part.Call; {
	case call != nil:
		w.Element(&functionCall{"function_call", kept.ID, c.ids.Call(call.ID), provider.ToolName(call.Name), provider.Arguments(call)})
	case kept.ID == "":
		w.Element(&plainMessage{events.RoleAssistant, part.Text, kept.Phase})
	default:
		w.Element(&outputMessage{"message", kept, events.RoleAssistant, "completed", []outputText{{Type: "output_text", Text: part.Text}}})
	}
}

func (c *codec) Tail() string { return "]}" }

func (c *codec) Decoder(reply *provider.Reply) provider.Decoder {
	return &decoder{reply: reply, byIndex: map[int]*arriving{}}
}
