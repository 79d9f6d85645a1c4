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

	// Assistant messages only.
	Reasoning string `json:"reasoning,omitzero"`
	Calls     []Call `json:"calls,omitempty"`
	Opaque    Opaque `json:"opaque,omitzero"`

	// Tool messages only.
	CallID  string `json:"call_id,omitzero"`
	Tool    string `json:"tool,omitzero"`
	IsError bool   `json:"is_error,omitzero"`
}

// Size is roughly the bytes that the message holds.
func (m *Message) Size() int {
	size := 128 + len(m.Content) + len(m.Reasoning) + len(m.Opaque.Data)
	for _, call := range m.Calls {
		size += 64 + len(call.Arguments) + len(call.Opaque.Data)
	}
	return size
}
