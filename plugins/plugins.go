// Package plugins lists the built-in plugins.
package plugins

import (
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/hook/fallback"
	"github.com/reel/reel/plugins/hook/jsonreply"
	"github.com/reel/reel/plugins/hook/loopguard"
	"github.com/reel/reel/plugins/hook/mask"
	"github.com/reel/reel/plugins/hook/policy"
	"github.com/reel/reel/plugins/hook/preferences"
	"github.com/reel/reel/plugins/hook/prompt"
	"github.com/reel/reel/plugins/hook/prune"
	"github.com/reel/reel/plugins/hook/rerank"
	"github.com/reel/reel/plugins/hook/selectkeyword"
	"github.com/reel/reel/plugins/hook/selectmodel"
	"github.com/reel/reel/plugins/hook/selectrule"
	"github.com/reel/reel/plugins/hook/selectvector"
	"github.com/reel/reel/plugins/hook/shrink"
	"github.com/reel/reel/plugins/hook/stop"
	"github.com/reel/reel/plugins/hook/summarize"
	"github.com/reel/reel/plugins/hook/window"
	"github.com/reel/reel/plugins/memory"
	"github.com/reel/reel/plugins/model/anthropic"
	"github.com/reel/reel/plugins/model/deepseek"
	"github.com/reel/reel/plugins/model/openai"
	"github.com/reel/reel/plugins/model/openairesponses"
	"github.com/reel/reel/plugins/model/scripted"
	"github.com/reel/reel/plugins/observer/jsonl"
	"github.com/reel/reel/plugins/observer/signer"
	"github.com/reel/reel/plugins/strategy/planexecute"
	"github.com/reel/reel/plugins/strategy/react"
	"github.com/reel/reel/plugins/strategy/reflect"
	"github.com/reel/reel/plugins/strategy/route"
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
		jsonl.Factory(), signer.Factory(),
		react.Factory(), planexecute.Factory(), reflect.Factory(), route.Factory(),
		shrink.Factory(), window.Factory(), summarize.Factory(), prune.Factory(),
		prompt.Factory(), preferences.Factory(),
		selectkeyword.Factory(), selectrule.Factory(), selectvector.Factory(), selectmodel.Factory(),
		policy.Factory(), rerank.Factory(), mask.Factory(),
		stop.Factory(), loopguard.Factory(), jsonreply.Factory(), fallback.Factory(),
	}
}
