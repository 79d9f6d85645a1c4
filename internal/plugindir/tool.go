package plugindir

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
)

// catalog is a plugin's tools, by the names that the model sees.
type catalog []plugin.ToolInfo

// newCatalog puts the instance's name before each tool's, so that two instances never clash.
// A tool with no name is named after the instance alone.
func newCatalog(instance string, described []plugin.ToolInfo) (catalog, error) {
	taken := map[string]bool{}
	for i := range described {
		tool := &described[i]
		if tool.Name == "" {
			tool.Name = instance
		} else {
			tool.Name = instance + "_" + tool.Name
		}
		err := registry.CheckName(tool.Name)
		if err == nil {
			_, err = schema.Compile(tool.Parameters)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("the tool %.80q cannot be offered: %w", tool.Name, err)
		case taken[tool.Name]:
			return nil, fmt.Errorf("the tool %q is described twice", tool.Name)
		}
		taken[tool.Name] = true
	}
	return described, nil
}

// toolset is an instance as a plugin.Toolset.
type toolset struct{ *instance }

func (t toolset) Tools() []plugin.ToolInfo { return t.current.Load().catalog }

func (t toolset) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	call.Tool = strings.TrimPrefix(call.Tool, t.env.Name+"_")
	return t.query[plugin.ToolResult](ctx, methodCall, call, nil)
}

// CanProbe is true, since each tool says for itself whether it can be probed.
func (t toolset) CanProbe() bool { return true }

func (t toolset) Probe(ctx context.Context, call plugin.ToolCall) (plugin.Finding, error) {
	call.Tool = strings.TrimPrefix(call.Tool, t.env.Name+"_")
	answer, err := t.query[jsontext.Value](ctx, methodProbe, call, nil)
	if err != nil {
		return plugin.Finding{}, err
	}
	return plugin.ParseFinding(answer)
}
