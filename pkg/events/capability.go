package events

// CapabilityCall opens a call to a plugin that the model does not see. As an input, it was made by the
// plugin that serves the request named by its cause. It is claimed, retried and timed out like a tool call.
type CapabilityCall struct {
	// Kind and the binding's plugin name the workers that serve it.
	Kind string `json:"kind"`
	Binding
	Arguments  string `json:"arguments,omitzero"`
	Idempotent bool   `json:"idempotent,omitzero"`
	// Ordinal counts the caller's capability calls from 1.
	Ordinal int `json:"ordinal,omitzero"`
	// Consult is set if the runtime makes the call. Its arguments then follow from the log, and are not copied.
	Consult
}

// CapabilityResult closes a capability call.
type CapabilityResult ToolResult
