package events

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Agent is an agent's resolved definition, the payload of agent_defined. It is logged
// before a user message if it changed, and holds for that message's turn. It has no secrets.
type Agent struct {
	Name     string   `json:"name"`
	System   string   `json:"system,omitzero"`
	Model    Binding  `json:"model"`
	Tools    []Tool   `json:"tools,omitempty"`
	Strategy Strategy `json:"strategy"`
	MaxSteps int      `json:"max_steps"`
}

// Binding says which workers serve a model or tool, and how patient the kernel is with them.
type Binding struct {
	// Plugin is the instance's name in the config; Use and Version are its factory's.
	Plugin  string `json:"plugin"`
	Use     string `json:"use,omitzero"`
	Version string `json:"version,omitzero"`
	// Route tells apart instances of one name that must not take each other's work.
	Route string `json:"route,omitzero"`
	// Timeout bounds one attempt.
	Timeout Duration `json:"timeout"`
	// Retries is the number of further attempts after a retryable failure.
	Retries int `json:"retries"`
	// Requires lists the capabilities that it may call.
	Requires []string `json:"requires,omitempty"`
}

// Declares reports whether the plugin may call a capability.
func (b *Binding) Declares(capability string) bool { return slices.Contains(b.Requires, capability) }

// ToolSpec is a tool as the model sees it.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Parameters is the JSON Schema of the arguments.
	Parameters jsontext.Value `json:"parameters,omitzero"`
}

// Tool is a tool that an agent may call.
type Tool struct {
	ToolSpec
	Binding
	// Idempotent says that running a call twice is harmless. Other tools are unsafe.
	Idempotent bool `json:"idempotent,omitzero"`
	// Approve makes every call wait for a person.
	Approve bool `json:"approve,omitzero"`
}

// Strategy names the pure plugin that drives the agent's turns.
type Strategy struct {
	Use      string         `json:"use"`
	Settings jsontext.Value `json:"settings,omitzero"`
}
