// Package toolworker serves the tool plugins of a config, on the loop that teams' own workers use.
package toolworker

import (
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/plugin"
)

// Name is the service's name.
const Name = "tool-worker"

// Toolset returns a configured tool with its description: its own, or else the config's.
func Toolset(tool plugin.Tool, settings *config.Plugin) plugin.Toolset {
	set, describesItself := tool.(plugin.Toolset)
	switch {
	case !describesItself:
		return &described{tool, []plugin.ToolInfo{settings.ToolInfo()}}
	case settings.Idempotent:
		return &idempotent{set}
	}
	return set
}

type described struct {
	plugin.Tool
	infos []plugin.ToolInfo
}

func (d *described) Tools() []plugin.ToolInfo { return d.infos }

// idempotent is a toolset that the config declares idempotent as a whole.
type idempotent struct{ plugin.Toolset }

func (s *idempotent) Tools() []plugin.ToolInfo {
	infos := slices.Clone(s.Toolset.Tools())
	for i := range infos {
		infos[i].Idempotent = true
	}
	return infos
}
