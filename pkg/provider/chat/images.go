package chat

import (
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// picturedMessage is a user message with images, the only kind that may have any.
type picturedMessage struct {
	Role    events.Role   `json:"role"`
	Content []contentPart `json:"content"`
}

type contentPart struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitzero"`
	ImageURL imageURL `json:"image_url,omitzero"`
}

type imageURL struct {
	URL string `json:"url"`
}

func appendParts(parts []contentPart, text string, images []events.Image) []contentPart {
	if text != "" {
		parts = append(parts, contentPart{Type: "text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, contentPart{Type: "image_url", ImageURL: imageURL{provider.DataURL(image)}})
	}
	return parts
}

// result writes a tool message. Nothing may come between a step's results, so their images follow the last.
func (c *Codec) result(w *provider.Writer, m *events.Message) {
	out := message{Role: m.Role, Content: &m.Content, ToolCallID: m.CallID, Name: provider.ToolName(m.Tool)}
	if len(m.Images) > 0 {
		c.images = appendParts(c.images, fmt.Sprintf("[From the result of the call %s to %s, not from the user]", m.CallID, out.Name), m.Images)
		if m.Content == "" {
			out.Content = new("[The result's images follow.]")
		}
	}
	w.Element(&out)
	if c.awaited--; c.awaited <= 0 && c.images != nil {
		w.Element(&picturedMessage{events.RoleUser, c.images})
		c.images = nil
	}
}
