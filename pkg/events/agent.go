package events

import (
	"encoding/json/jsontext"
	"slices"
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
	// Models holds the others that its strategy and hooks may name.
	Models []Binding `json:"models,omitempty"`
	Hooks  []Hook    `json:"hooks,omitempty"`
	Budget Budget    `json:"budget,omitzero"`
	// ApprovalTimeout is how long a call may wait for a person. 0 is for ever.
	ApprovalTimeout Duration `json:"approval_timeout,omitzero"`
	// Team holds every agent that this one can reach, as a tool or by handing over, each without a Team of its own.
	Team []*Agent `json:"team,omitempty"`
	// MaxDepth is how many levels of child sessions it may have.
	MaxDepth int `json:"max_depth,omitzero"`
}

// FindModel returns the agent's model of that name, or nil.
func (a *Agent) FindModel(name string) *Binding {
	if a.Model.Plugin == name {
		return &a.Model
	}
	if i := slices.IndexFunc(a.Models, func(b Binding) bool { return b.Plugin == name }); i >= 0 {
		return &a.Models[i]
	}
	return nil
}

// WithTeam returns the agent and then each member of its team. A log that was edited may have a null there, which is left out.
func (a *Agent) WithTeam() []*Agent {
	return slices.DeleteFunc(append([]*Agent{a}, a.Team...), func(member *Agent) bool { return member == nil })
}

// Member returns the whole definition of an agent in the team, or nil.
func (a *Agent) Member(name string) *Agent {
	i := slices.IndexFunc(a.Team, func(member *Agent) bool { return member != nil && member.Name == name })
	if i < 0 {
		return nil
	}
	member := *a.Team[i]
	member.Team = a.Team
	return &member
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
	Price    *Price   `json:"price,omitzero"`
	// Digest changes with the settings that shape its answers.
	Digest string `json:"digest,omitzero"`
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
	// Probe says that the tool can be asked what became of a call.
	Probe bool `json:"probe,omitzero"`
	// Agent says that the binding's plugin is an agent of the team, and that each call is a child session.
	Agent bool `json:"agent,omitzero"`
}

// Strategy is the plugin that drives the agent's turns. A pure one has Settings, and any other a Worker.
type Strategy struct {
	Use      string         `json:"use"`
	Settings jsontext.Value `json:"settings,omitzero"`
	Worker   *Binding       `json:"worker,omitzero"`
}
