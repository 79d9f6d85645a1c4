package provider

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"

	"github.com/reel/reel/pkg/plugin"
)

// Settings are those that every HTTP model has. An adapter embeds them in its own.
type Settings struct {
	BaseURL     string                    `json:"base_url,omitzero" jsonschema:"Where the API is. The default is the provider's own."`
	APIKey      string                    `json:"api_key,omitzero" secret:"true" jsonschema:"The key. On the provider's own host, the default is its usual variable."`
	Model       string                    `json:"model,omitzero" jsonschema:"The provider's name for the model. It has a default only on the provider's own host."`
	Stream      *bool                     `json:"stream,omitzero" jsonschema:"Ask for the reply as it is written. The default is true."`
	MaxTokens   *int                      `json:"max_tokens,omitzero" jsonschema:"The most tokens in one reply, reasoning included."`
	Temperature *float64                  `json:"temperature,omitzero" jsonschema:"The sampling temperature."`
	TopP        *float64                  `json:"top_p,omitzero" jsonschema:"The probability mass to sample from."`
	Images      *bool                     `json:"images,omitzero" default:"true" jsonschema:"Whether the model takes images. If not, a line of text stands for each. The default is true."`
	Headers     map[string]string         `json:"headers,omitzero" secret:"true" jsonschema:"More HTTP headers for every request."`
	ExtraBody   map[string]jsontext.Value `json:"extra_body,omitzero" jsonschema:"More members for every request body. They win over other settings, and null removes one. They are logged."`
}

// Streams reports whether to ask for a stream.
func (s *Settings) Streams() bool { return s.Stream == nil || *s.Stream }

// contextMembers are where wire formats put the context.
var contextMembers = []string{"messages", "input", "system", "instructions", "tools"}

// Head builds Params.Head from the settings that every format spells alike, then the members
// of the struct own, then extra_body.
func (s *Settings) Head(own any) (jsontext.Value, error) {
	if s.MaxTokens != nil && *s.MaxTokens < 1 {
		return nil, &plugin.SettingError{Key: "max_tokens", Problem: "must be at least 1"}
	}
	common := struct {
		Model       string   `json:"model"`
		Stream      bool     `json:"stream,omitzero"`
		Temperature *float64 `json:"temperature,omitzero"`
		TopP        *float64 `json:"top_p,omitzero"`
	}{s.Model, s.Streams(), s.Temperature, s.TopP}

	members := map[string]jsontext.Value{}
	for _, part := range []any{common, own} {
		object, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(object, &members); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.ExtraBody)) {
		switch value := s.ExtraBody[name]; {
		case name == "model" || name == "stream":
			return nil, &plugin.SettingError{Key: "extra_body", Problem: fmt.Sprintf("%q is a setting of its own", name)}
		case slices.Contains(contextMembers, name):
			return nil, &plugin.SettingError{Key: "extra_body", Problem: fmt.Sprintf("%q comes from the agent and the conversation", name)}
		case Present(value):
			members[name] = value
		default:
			delete(members, name)
		}
	}
	return json.Marshal(members, storable)
}
