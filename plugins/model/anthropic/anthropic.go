// Package anthropic is the model plugin for Anthropic's Messages API.
package anthropic

import (
	"cmp"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
)

var adapter = provider.Adapter{Name: "anthropic", Version: "1", Summary: "Anthropic's Claude models", Codec: newCodec}

var service = provider.Service{
	BaseURL: "https://api.anthropic.com/v1", Path: "messages",
	KeyVariable: "ANTHROPIC_API_KEY", Model: "claude-sonnet-5-5",
	KeyHeader: "X-Api-Key", Headers: map[string]string{"Anthropic-Version": "2023-06-01"},
}

const (
	// defaultMaxTokens is sent because the API demands a limit. A thinking budget comes on top.
	defaultMaxTokens = 16384
	minBudget        = 1024
)

type settings struct {
	provider.Settings
	Thinking        *bool    `json:"thinking,omitzero" jsonschema:"true lets the model think and shows a summary, and false turns thinking off. The default is the model's."`
	ThinkingBudget  int      `json:"thinking_budget,omitzero" jsonschema:"Tokens to think with, for Claude 4.5 and earlier."`
	ReasoningEffort string   `json:"reasoning_effort,omitzero" jsonschema:"How hard the model works, such as low or high."`
	Stop            []string `json:"stop,omitzero" jsonschema:"Strings that end the reply."`
	Cache           *bool    `json:"cache,omitzero" default:"true" jsonschema:"Cache the prompt. The default is true."`
	CacheTTL        string   `json:"cache_ttl,omitzero" default:"5m" jsonschema:"How long the cache lasts: 5m, the default, or 1h."`
}

type head struct {
	MaxTokens     int      `json:"max_tokens"`
	Thinking      thinking `json:"thinking,omitzero"`
	StopSequences []string `json:"stop_sequences,omitempty"`
	OutputConfig  struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitzero"`
	Display string `json:"display,omitzero"`
}

// Factory returns the "anthropic" plugin.
func Factory() plugin.Factory { return provider.Define(adapter, newModel) }

func newModel(env plugin.Env, s settings) (*provider.Model, error) {
	endpoint, err := service.Endpoint(env, &s.Settings)
	if err != nil {
		return nil, err
	}
	own := head{MaxTokens: defaultMaxTokens + s.ThinkingBudget, StopSequences: s.Stop}
	own.OutputConfig.Effort = s.ReasoningEffort
	if s.MaxTokens != nil {
		own.MaxTokens = *s.MaxTokens
	}
	if own.Thinking, err = s.thinking(own.MaxTokens); err != nil {
		return nil, err
	}
	params := provider.Params{Format: endpoint.Format("anthropic")}
	if params.Head, err = s.Head(own); err != nil {
		return nil, err
	}
	ttl := cmp.Or(s.CacheTTL, "5m")
	if cacheMarks[ttl] == "" {
		return nil, &plugin.SettingError{Key: "cache_ttl", Problem: "must be 5m or 1h"}
	}
	if s.Cache == nil || *s.Cache {
		params.Variant = ttl
	}
	return adapter.Model(endpoint, params)
}

func (s *settings) thinking(maxTokens int) (thinking, error) {
	off := s.Thinking != nil && !*s.Thinking
	switch {
	case s.ThinkingBudget != 0 && off:
		return thinking{}, &plugin.SettingError{Key: "thinking_budget", Problem: "cannot be set while thinking is false"}
	case s.ThinkingBudget != 0 && (s.ThinkingBudget < minBudget || s.ThinkingBudget >= maxTokens):
		return thinking{}, &plugin.SettingError{Key: "thinking_budget", Problem: "must be at least 1024, and less than max_tokens"}
	case s.ThinkingBudget != 0:
		return thinking{Type: "enabled", Budget: s.ThinkingBudget}, nil
	case off:
		return thinking{Type: "disabled"}, nil
	case s.Thinking != nil:
		return thinking{Type: "adaptive", Display: "summarized"}, nil
	}
	return thinking{}, nil
}
