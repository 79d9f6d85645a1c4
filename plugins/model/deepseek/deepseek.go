// Package deepseek is the model plugin for DeepSeek's Chat Completions API.
package deepseek

import (
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/chat"
)

var adapter = provider.Adapter{
	Name: "deepseek", Version: "1", Summary: "DeepSeek's models",
	Codec: func(p provider.Params) provider.Codec { return &chat.Codec{Format: p.Format, AlwaysReasoning: true} },
}

var service = provider.Service{
	BaseURL: "https://api.deepseek.com", Path: chat.Path,
	KeyVariable: "DEEPSEEK_API_KEY", Model: "deepseek-flash",
}

type settings struct {
	chat.Settings
	// Images hides the shared setting, whose default differs.
	Images   bool  `json:"images,omitzero" jsonschema:"Whether the model takes images. If not, a line of text stands for each. The default is false."`
	Thinking *bool `json:"thinking,omitzero" jsonschema:"Whether the model thinks before it answers. DeepSeek's default is true."`
}

type head struct {
	chat.Head
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
}

// Factory returns the "deepseek" plugin.
func Factory() plugin.Factory { return provider.Define(adapter, newModel) }

func newModel(env plugin.Env, s settings) (*provider.Model, error) {
	s.Settings.Images = &s.Images
	endpoint, err := service.Endpoint(env, &s.Settings.Settings)
	if err != nil {
		return nil, err
	}
	own := head{Head: chat.NewHead(&s.Settings)}
	if s.Thinking != nil {
		own.Thinking.Type = "disabled"
		if *s.Thinking {
			own.Thinking.Type = "enabled"
		}
	}
	members, err := s.Head(own)
	if err != nil {
		return nil, err
	}
	return adapter.Model(endpoint, provider.Params{Head: members, Format: endpoint.Format("chat")})
}
