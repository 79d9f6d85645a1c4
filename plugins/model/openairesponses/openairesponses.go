// Package openairesponses is the model plugin for OpenAI's Responses API. It keeps no state
// at the provider: each request carries the whole conversation.
package openairesponses

import (
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
)

var adapter = provider.Adapter{
	Name: "openai-responses", Version: "1", Summary: "OpenAI, or any server that speaks the Responses API",
	Codec: func(p provider.Params) provider.Codec { return &codec{format: p.Format} },
}

var service = provider.Service{
	BaseURL: "https://api.openai.com/v1", Path: "responses",
	KeyVariable: "OPENAI_API_KEY", Model: "gpt-5.6",
}

type settings struct {
	provider.Settings
	ReasoningEffort  string `json:"reasoning_effort,omitzero" jsonschema:"How hard the model thinks, such as low or high."`
	ReasoningSummary string `json:"reasoning_summary,omitzero" jsonschema:"Ask for a summary of the reasoning: auto, concise or detailed."`
	Logprobs         bool   `json:"logprobs,omitzero" jsonschema:"Record the log probability of each token."`
	TopLogprobs      int    `json:"top_logprobs,omitzero" jsonschema:"Record this many alternatives to each token too."`
}

type head struct {
	// Store is sent as false, since the API's default is to keep every response.
	Store           bool      `json:"store"`
	MaxOutputTokens *int      `json:"max_output_tokens,omitzero"`
	Reasoning       reasoning `json:"reasoning,omitzero"`
	Include         []string  `json:"include,omitzero"`
	TopLogprobs     int       `json:"top_logprobs,omitzero"`
}

type reasoning struct {
	Effort  string `json:"effort,omitzero"`
	Summary string `json:"summary,omitzero"`
}

// Factory returns the "openai-responses" plugin.
func Factory() plugin.Factory { return provider.Define(adapter, newModel) }

func newModel(env plugin.Env, s settings) (*provider.Model, error) {
	endpoint, err := service.Endpoint(env, &s.Settings)
	if err != nil {
		return nil, err
	}
	own := head{MaxOutputTokens: s.MaxTokens, Reasoning: reasoning{s.ReasoningEffort, s.ReasoningSummary}, TopLogprobs: s.TopLogprobs}
	if s.Logprobs || s.TopLogprobs > 0 {
		own.Include = []string{"message.output_text.logprobs"}
	}
	members, err := s.Head(own)
	if err != nil {
		return nil, err
	}
	return adapter.Model(endpoint, provider.Params{Head: members, Format: endpoint.Format("responses")})
}
