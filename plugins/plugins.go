// Package plugins lists the built-in plugins.
package plugins

import (
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/hook/shrink"
	"github.com/reel/reel/plugins/memory"
	"github.com/reel/reel/plugins/model/anthropic"
	"github.com/reel/reel/plugins/model/deepseek"
	"github.com/reel/reel/plugins/model/openai"
	"github.com/reel/reel/plugins/model/openairesponses"
	"github.com/reel/reel/plugins/model/scripted"
	"github.com/reel/reel/plugins/observer/jsonl"
	"github.com/reel/reel/plugins/strategy/react"
	"github.com/reel/reel/plugins/tool/command"
	httptool "github.com/reel/reel/plugins/tool/http"
	"github.com/reel/reel/plugins/tool/mcp"
	"github.com/reel/reel/plugins/tool/table"
)

// BuiltIn returns the factory of every built-in plugin.
func BuiltIn() []plugin.Factory {
	return []plugin.Factory{
		anthropic.Factory(), deepseek.Factory(), openai.Factory(), openairesponses.Factory(), scripted.Factory(),
		command.Factory(), httptool.Factory(), mcp.Factory(), table.Factory(),
		memory.InMemory(), memory.File(), memory.Vector(),
		jsonl.Factory(),
		react.Factory(),
		shrink.Factory(),
	}
}
