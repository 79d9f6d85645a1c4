// Package toolworker serves the tool plugins of a config, on the loop that teams' own workers use.
package toolworker

import (
	"context"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/plugin"
)

// Name is the service's name.
const Name = "tool-worker"

// Toolset returns a tool with its description, its own or else the config's, and what the config declares of it.
func Toolset(tool plugin.Tool, settings *config.Plugin) plugin.Toolset {
	return &configured{tool, settings}
}

type configured struct {
	plugin.Tool
	settings *config.Plugin
}

func (c *configured) Tools() []plugin.ToolInfo {
	infos := []plugin.ToolInfo{c.settings.ToolInfo()}
	infos[0].Probe = true // a toolset says so of each tool
	if set, ok := c.Tool.(plugin.Toolset); ok {
		infos = slices.Clone(set.Tools())
	}
	for i := range infos {
		infos[i].Idempotent = infos[i].Idempotent || c.settings.Idempotent
		infos[i].Probe = infos[i].Probe && c.CanProbe()
	}
	return infos
}

func (c *configured) CanProbe() bool {
	prober, ok := c.Tool.(plugin.Prober)
	return ok && prober.CanProbe()
}

func (c *configured) Probe(ctx context.Context, call plugin.ToolCall) (plugin.Finding, error) {
	if !c.CanProbe() {
		return plugin.Finding{}, nil
	}
	return c.Tool.(plugin.Prober).Probe(ctx, call)
}
