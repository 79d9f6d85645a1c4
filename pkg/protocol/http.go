package protocol

import "github.com/reel/reel/pkg/events"

// The bodies of the HTTP API, which the gateway, its OpenAPI document and pkg/client share.

// MessageRequest is a user's message.
type MessageRequest struct {
	Content string            `json:"content,omitzero" jsonschema:"The text. It is required unless there are images."`
	Images  []events.Image    `json:"images,omitempty"`
	Agent   string            `json:"agent,omitzero" jsonschema:"By default the session's own, and for a new session the default agent."`
	User    string            `json:"user,omitzero" jsonschema:"Whose a new session is. A session of another user refuses the message."`
	Labels  map[string]string `json:"labels,omitempty" jsonschema:"For a new session."`
	Mode    events.Mode       `json:"mode,omitzero" jsonschema:"What it does to a turn in progress. By default it queues."`
}

// VerdictRequest goes with approving or denying a call.
type VerdictRequest struct {
	Call   uint64 `json:"call,omitzero" jsonschema:"The call's seq. It is needed if several wait."`
	Reason string `json:"reason,omitzero" jsonschema:"The model sees the reason for a denial."`
}

// ResolveRequest says what became of a call whose outcome is unknown.
type ResolveRequest struct {
	Call    uint64 `json:"call,omitzero" jsonschema:"The call's seq. It is needed if several are unsettled."`
	Outcome string `json:"outcome" enum:"succeeded,failed"`
	Result  string `json:"result,omitzero" jsonschema:"What the tool would have answered."`
}

// FeedbackRequest is a person's opinion of a turn. It needs a rating, a comment or a correction.
type FeedbackRequest struct {
	Seq        uint64   `json:"seq,omitzero" jsonschema:"The event that it is about. By default that is the end of the latest turn."`
	Rating     *float64 `json:"rating,omitzero" jsonschema:"From -1, bad, to 1, good."`
	Comment    string   `json:"comment,omitzero"`
	Correction string   `json:"correction,omitzero" jsonschema:"What the reply should have been."`
}

// ForkRequest says where a new session parts from a recorded one, and what differs.
type ForkRequest struct {
	At        uint64  `json:"at" jsonschema:"The seq of the first event to happen anew."`
	SessionID string  `json:"session_id,omitzero" jsonschema:"The new session's id. By default one is made up."`
	Message   *string `json:"message,omitzero" jsonschema:"Another text for the user message at that seq. At any other seq, a message after its turn."`
	Result    *string `json:"result,omitzero" jsonschema:"Another text for the result of the tool call at that seq."`
	Agent     string  `json:"agent,omitzero"`
	Model     string  `json:"model,omitzero" jsonschema:"Another model, by its plugin's name."`
	LiveTools bool    `json:"live_tools,omitzero" jsonschema:"Really run the calls that the parent's record cannot answer."`
}

// SessionList is one page of sessions, newest first.
type SessionList struct {
	Sessions []Summary `json:"sessions"`
	Next     string    `json:"next,omitzero" jsonschema:"If it is there, pass it as after for the next page."`
}

// FailureList is what has failed, the commonest cause first.
type FailureList struct {
	Failures []Cluster `json:"failures"`
}

// MemberList is who is alive.
type MemberList struct {
	Workers []Member `json:"workers"`
}

// Member is a replica of a service, or a worker of one plugin.
type Member struct {
	Kind    string   `json:"kind" jsonschema:"The word service, or the plugin's kind."`
	Name    string   `json:"name"`
	ID      string   `json:"id"`
	Host    string   `json:"host"`
	Version string   `json:"version"`
	State   string   `json:"state"`
	Problem string   `json:"problem,omitzero"`
	Running int      `json:"running"`
	Queued  int      `json:"queued"`
	Tools   []string `json:"tools,omitempty"`
}

// Retraction voids the deltas so far of a model request, which is being run again.
type Retraction struct {
	Seq uint64 `json:"seq"`
}

// Model is an agent, in the form in which OpenAI's API lists a model.
type Model struct {
	ID          string `json:"id" jsonschema:"The agent's name."`
	Object      string `json:"object"`
	Created     int64  `json:"created"`
	OwnedBy     string `json:"owned_by"`
	Description string `json:"description,omitzero"`
}

// ModelList is every agent.
type ModelList struct {
	Object string  `json:"object"`
	Data   []Model `json:"data"`
}
