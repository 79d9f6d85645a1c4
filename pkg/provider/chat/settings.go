package chat

import (
	"github.com/reel/reel/pkg/provider"
)

// Settings are those of any Chat Completions server.
type Settings struct {
	provider.Settings
	ReasoningEffort string   `json:"reasoning_effort,omitzero" jsonschema:"How hard the model thinks, in the provider's words, such as low or high."`
	Stop            []string `json:"stop,omitzero" jsonschema:"Strings that end the reply."`
	Logprobs        bool     `json:"logprobs,omitzero" jsonschema:"Record the log probability of each token."`
	TopLogprobs     int      `json:"top_logprobs,omitzero" jsonschema:"Record this many alternatives to each token too."`
}

// Head holds the body members that Settings add to provider.Settings.Head.
type Head struct {
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	MaxTokens       *int     `json:"max_tokens,omitzero"`
	ReasoningEffort string   `json:"reasoning_effort,omitzero"`
	Stop            []string `json:"stop,omitempty"`
	Logprobs        bool     `json:"logprobs,omitzero"`
	TopLogprobs     int      `json:"top_logprobs,omitzero"`
}

// NewHead returns the members that s asks for.
func NewHead(s *Settings) Head {
	head := Head{
		MaxTokens: s.MaxTokens, ReasoningEffort: s.ReasoningEffort, Stop: s.Stop,
		Logprobs: s.Logprobs || s.TopLogprobs > 0, TopLogprobs: s.TopLogprobs,
	}
	head.StreamOptions.IncludeUsage = s.Streams()
	return head
}
