// Package completions is the serving side of OpenAI's Chat Completions API: what a request asks of a
// session, and how a turn is told as a completion. docs/openai-api.md is its reference.
package completions

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// ChatRequest is the body of a call.
type ChatRequest struct {
	Model         string            `json:"model" jsonschema:"The agent's name."`
	Messages      []jsontext.Value  `json:"messages" jsonschema:"Chat Completions messages. The last is the user's, or a tool's result."`
	Stream        bool              `json:"stream,omitzero"`
	StreamOptions StreamOptions     `json:"stream_options,omitzero"`
	User          string            `json:"user,omitzero" jsonschema:"Whose the session is."`
	SafetyID      string            `json:"safety_identifier,omitzero" jsonschema:"Stands in for user."`
	Metadata      map[string]string `json:"metadata,omitempty" jsonschema:"The session's labels."`
	// Rest is passed over, unless it is among the demands.
	Rest map[string]jsontext.Value `json:",embed"`
}

// StreamOptions shapes a stream.
type StreamOptions struct {
	IncludeUsage bool           `json:"include_usage,omitzero" jsonschema:"End with a chunk that has the usage and no choices."`
	Rest         jsontext.Value `json:",embed"`
}

const (
	ownTools    = "an agent runs the tools of its config, and never hands a call back"
	ownSettings = "that is for the settings of the agent's model"
)

// demands lists the parameters whose senders count on an answer of another kind, with the values that ask for nothing.
var demands = []struct {
	name, reason string
	harmless     []string
}{
	{"n", "a turn has one reply", []string{"1"}},
	{"tools", ownTools, []string{"[]"}},
	{"functions", ownTools, []string{"[]"}},
	{"tool_choice", ownTools, []string{`"none"`, `"auto"`}},
	{"function_call", ownTools, []string{`"none"`, `"auto"`}},
	{"web_search_options", ownTools, nil},
	{"response_format", "give the agent a json-reply hook instead", []string{`{"type":"text"}`}},
	{"modalities", "a reply is text", []string{`["text"]`}},
	{"audio", "a reply is text", nil},
	{"stop", ownSettings, []string{"[]", `""`}},
	{"logit_bias", ownSettings, []string{"{}"}},
	{"logprobs", ownSettings, []string{"false"}},
	{"top_logprobs", ownSettings, []string{"0"}},
}

// tuning lists the parameters that front ends send unasked. The settings of the agent's model hold instead.
var tuning = []string{
	"temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "seed", "max_tokens", "max_completion_tokens", "reasoning_effort", "verbosity",
}

// value returns a member of Rest in canonical form, or "" if it is absent or null.
func (r *ChatRequest) value(name string) string {
	value := r.Rest[name].Clone()
	if value.Canonicalize() != nil || value.Kind() == 'n' {
		return ""
	}
	return string(value)
}

// Ignored lists the request's tuning parameters, which have no effect.
func (r *ChatRequest) Ignored() []string {
	return slices.DeleteFunc(slices.Clone(tuning), func(name string) bool { return r.value(name) == "" })
}

// Message returns the message that starts the request's session.
func (r *ChatRequest) Message() (client.Message, error) {
	for _, d := range demands {
		value := r.value(d.name)
		unused := d.name == "tools" && r.value("tool_choice") == `"none"`
		if value != "" && !unused && !slices.Contains(d.harmless, value) {
			return client.Message{}, invalid("unsupported_parameter", d.name, "%s cannot be honoured: %s", d.name, d.reason)
		}
	}
	if r.Model == "" {
		return client.Message{}, invalid("invalid", "model", "model must name an agent; GET /v1/models lists them")
	}
	prior, last, err := transcript.Conversation(r.Messages)
	switch {
	case errors.Is(err, events.ErrTooLarge):
		return client.Message{}, protocol.Errorf(protocol.CodeTooLarge, "%v", err)
	case err != nil:
		return client.Message{}, invalid("invalid", "messages", "%v", err)
	}
	m := client.Message{
		Content: last.Content, Images: last.Images, Steps: last.Steps, Prior: prior, Agent: r.Model, User: cmp.Or(r.User, r.SafetyID), Labels: r.Metadata,
	}
	return m, m.Check()
}
