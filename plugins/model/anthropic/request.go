package anthropic

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"hash"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// cacheMarks are the members that make a block a cache breakpoint, by how long the cache lasts.
var cacheMarks = map[string]string{
	"5m": `,"cache_control":{"type":"ephemeral"}`,
	"1h": `,"cache_control":{"type":"ephemeral","ttl":"1h"}`,
}

type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	InputSchema jsontext.Value `json:"input_schema"`
}

type block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text,omitzero"`
	ID        string         `json:"id,omitzero"`
	Name      string         `json:"name,omitzero"`
	Input     jsontext.Value `json:"input,omitzero"`
	ToolUseID string         `json:"tool_use_id,omitzero"`
	Content   string         `json:"content,omitzero"`
	IsError   bool           `json:"is_error,omitzero"`
	Source    *imageSource   `json:"source,omitzero"`
}

type imageSource struct {
	Type string `json:"type"`
	events.Image
}

// picturedResult is a result with images, whose content is blocks in place of the text.
type picturedResult struct {
	block
	Content []block `json:"content"`
}

// pictured returns the blocks of a message that has images. They go first, as Anthropic advises.
func pictured(m *events.Message) (blocks []block) {
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: &imageSource{"base64", image}})
	}
	if !blank(m.Content) {
		blocks = append(blocks, block{Type: "text", Text: m.Content})
	}
	return blocks
}

// state is kept with a reply that has thinking blocks.
type state struct {
	// Prefix is a digest of the tools, system prompt and messages that the reply answered. The API
	// refuses a thinking block after any other prefix, so there it is left out.
	Prefix string          `json:"prefix"`
	Layout []provider.Part `json:"layout"`
}

// codec leaves the latest block unclosed, so that the tail can make it the cache breakpoint
// without changing a byte of what came before.
type codec struct {
	format    string
	cacheMark string
	ids       provider.CallIDs
	// role is that of the message being written, which takes blocks until the role changes.
	role   events.Role
	prefix hash.Hash
}

func newCodec(p provider.Params) provider.Codec {
	return &codec{format: p.Format, cacheMark: cacheMarks[p.Variant], prefix: sha256.New()}
}

// Open sets one breakpoint after the tools and system prompt, which an agent's sessions share.
func (c *codec) Open(w *provider.Writer, system string, tools []events.ToolSpec) {
	defer c.addToPrefix(w, len(w.Bytes()))
	for i := range tools {
		if i == 0 {
			w.Raw(`,"tools":[`)
		} else {
			w.Raw("},")
		}
		w.Unclosed(&tool{tools[i].Name, tools[i].Description, provider.Schema(&tools[i])})
	}
	if !blank(system) {
		if len(tools) > 0 {
			w.Raw("}]")
		}
		w.Raw(`,"system":[`)
		w.Unclosed(&block{Type: "text", Text: system})
	}
	if len(tools) > 0 || !blank(system) {
		w.Raw(c.cacheMark + "}]")
	}
	w.Raw(`,"messages":[`)
}

func (c *codec) Message(w *provider.Writer, m *events.Message) {
	defer c.addToPrefix(w, len(w.Bytes()))
	switch {
	case m.Role == events.RoleAssistant:
		c.assistant(w, m)
	case m.Role == events.RoleTool:
		result := block{Type: "tool_result", ToolUseID: c.ids.Result(m.CallID), Content: m.Content, IsError: m.IsError}
		if len(m.Images) > 0 {
			c.add(w, events.RoleUser, &picturedResult{result, pictured(m)})
		} else {
			c.add(w, events.RoleUser, &result)
		}
	case len(m.Images) > 0:
		for _, b := range pictured(m) {
			c.add(w, events.RoleUser, &b)
		}
	case blank(m.Content): // the API refuses blank text, and a request must end with the user
		c.add(w, events.RoleUser, &block{Type: "text", Text: "(empty message)"})
	default:
		c.add(w, events.RoleUser, &block{Type: "text", Text: m.Content})
	}
}

func (c *codec) assistant(w *provider.Writer, m *events.Message) {
	var kept state
	if w.Restore(m.Opaque, c.format, &kept) && kept.Prefix != c.digest() {
		kept.Layout = nil
	}
	parts := slices.DeleteFunc(provider.Arrange(kept.Layout, m), func(part provider.Part) bool {
		return part.Kind == provider.PartText && blank(part.Text)
	})
	for _, part := range provider.TrimState(parts) {
		switch part.Kind {
		case provider.PartState:
			c.add(w, m.Role, part.Data)
		case provider.PartText:
			c.add(w, m.Role, &block{Type: "text", Text: part.Text})
		case provider.PartCall:
			input := jsontext.Value(provider.Arguments(part.Call))
			c.add(w, m.Role, &block{Type: "tool_use", ID: c.ids.Call(part.Call.ID), Name: provider.ToolName(part.Call.Name), Input: input})
		}
	}
}

func (c *codec) add(w *provider.Writer, role events.Role, block any) {
	switch c.role {
	case role:
		w.Raw("},")
	case "":
		w.Raw(`{"role":"` + string(role) + `","content":[`)
	default:
		w.Raw(`}]},{"role":"` + string(role) + `","content":[`)
	}
	c.role = role
	w.Unclosed(block)
}

func (c *codec) Tail() string {
	if c.role == "" {
		return "]}"
	}
	return c.cacheMark + "}]}]}"
}

func (c *codec) Decoder(reply *provider.Reply) provider.Decoder {
	return &decoder{reply: reply, prefix: c.digest(), byIndex: map[int]*arriving{}}
}

func (c *codec) addToPrefix(w *provider.Writer, from int) { c.prefix.Write(w.Bytes()[from:]) }

func (c *codec) digest() string { return hex.EncodeToString(c.prefix.Sum(nil)[:16]) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }
