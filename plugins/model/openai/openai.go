// Package openai is the model plugin for OpenAI's Chat Completions API and any server that speaks it.
package openai

import (
	"strings"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/chat"
)

var adapter = provider.Adapter{
	Name: "openai", Version: "1", Summary: "OpenAI, or any server that speaks Chat Completions",
	Codec: newCodec,
}

var service = provider.Service{
	BaseURL: "https://api.openai.com/v1", Path: chat.Path,
	KeyVariable: "OPENAI_API_KEY", Model: "gpt-5.5",
}

// The ways to offer tools to a model.
const (
	native   = "native"
	inPrompt = "prompt"
)

type settings struct {
	chat.Settings
	Seed        *int64 `json:"seed,omitzero" jsonschema:"The seed for sampling."`
	ToolCalling string `json:"tool_calling,omitzero" default:"native" jsonschema:"native, the default, or prompt for a model that has no tool calls of its own."`
}

type head struct {
	chat.Head
	MaxCompletionTokens *int   `json:"max_completion_tokens,omitzero"`
	Seed                *int64 `json:"seed,omitzero"`
}

// Factory returns the "openai" plugin.
func Factory() plugin.Factory { return provider.Define(adapter, newModel) }

func newModel(env plugin.Env, s settings) (plugin.Model, error) {
	endpoint, err := service.Endpoint(env, &s.Settings.Settings)
	if err != nil {
		return nil, err
	}
	own := head{Head: chat.NewHead(&s.Settings), Seed: s.Seed}
	// OpenAI's reasoning models refuse max_tokens, and many other servers know nothing else.
	if endpoint.Own || strings.HasSuffix(endpoint.Host(), ".openai.azure.com") {
		own.MaxTokens, own.MaxCompletionTokens = nil, s.MaxTokens
	}
	members, err := s.Head(own)
	if err != nil {
		return nil, err
	}
	params := provider.Params{Head: members, Format: endpoint.Format("chat")}
	switch s.ToolCalling {
	case "", native:
		return adapter.Model(endpoint, params)
	case inPrompt:
		params.Variant = inPrompt
		model, err := adapter.Model(endpoint, params)
		return promptedModel{model}, err
	}
	return nil, &plugin.SettingError{Key: "tool_calling", Problem: "must be native or prompt"}
}

func newCodec(p provider.Params) provider.Codec {
	codec := &chat.Codec{Format: p.Format}
	if p.Variant == inPrompt {
		return &promptedCodec{Codec: codec}
	}
	return codec
}
