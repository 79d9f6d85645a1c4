package events

// Context is what a model sees, in a form that belongs to no provider. It is derived from the log.
type Context struct {
	System   string     `json:"system,omitzero"`
	Tools    []ToolSpec `json:"tools,omitempty"`
	Messages []Message  `json:"messages,omitempty"`
}

// Role says who a message is from.
type Role string

// The roles in a conversation.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a conversation. An assistant message with calls is always followed
// by one tool message per call, in call order, and its call ids are distinct and not empty.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content,omitzero"`
	// Images is for user and tool messages.
	Images []Image `json:"images,omitempty"`

	// Assistant messages only.
	Reasoning string `json:"reasoning,omitzero"`
	Calls     []Call `json:"calls,omitempty"`
	Opaque    Opaque `json:"opaque,omitzero"`

	// Tool messages only.
	CallID  string `json:"call_id,omitzero"`
	Tool    string `json:"tool,omitzero"`
	IsError bool   `json:"is_error,omitzero"`
}

// Image is a picture that goes with a text.
type Image struct {
	// MediaType is one of ImageTypes.
	MediaType string `json:"media_type"`
	// Data is written as base64.
	Data []byte `json:"data"`
}

// ImageTypes lists the media types that providers accept.
var ImageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// ContentSize is the bytes of a text and its images, which MaxValue limits.
func ContentSize(text string, images []Image) int {
	size := len(text)
	for _, image := range images {
		size += len(image.Data)
	}
	return size
}

// Size is roughly the bytes that the message holds.
func (m *Message) Size() int {
	size := 128 + ContentSize(m.Content, m.Images) + len(m.Reasoning) + len(m.Opaque.Data)
	for _, call := range m.Calls {
		size += 64 + len(call.Arguments) + len(call.Opaque.Data)
	}
	return size
}
