// Package config reads, merges and checks reel's configuration. docs/configuration.md is its reference.
//
// Files become one tree of values that remember their file and line. Load checks the tree against
// the schemas of this package and of the plugins, but leaves the variables in a plugin's own
// settings alone: only a process that runs the plugin calls Plugin.Resolve.
package config

import (
	"encoding/json/jsontext"
	"slices"
	"time"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Config is a merged and checked configuration. It must not be changed.
type Config struct {
	// Files lists every file that was read, in the order of merging.
	Files []string
	// Plugins and Agents hold the enabled ones, in the order in which the files first name them.
	Plugins []*Plugin
	Agents  []*Agent
	// External names the models and tools that workers outside this config announce.
	External []string

	root     *node
	registry *registry.Registry
}

// Plugin is one configured instance of a factory.
type Plugin struct {
	Name    string
	Factory plugin.Factory
	// Dir is the absolute folder of the file that holds the entry's "use".
	Dir string

	// Timeout bounds one attempt at a model or tool, and Retries counts the further ones.
	Timeout time.Duration
	Retries int
	// Concurrency is the most calls at once, and RateLimit the most per second. 0 is no limit.
	Concurrency int
	RateLimit   float64

	// Price is for models only.
	Price *events.Price
	// Since is where an observer starts if it is new. The zero time is the beginning.
	Since time.Time

	// Description, Parameters and Idempotent are for tools only.
	Description string
	Parameters  jsontext.Value
	Idempotent  bool

	// entry is the whole mapping, and settings is the part of it that is the plugin's own.
	entry, settings *node
	schema          *registry.Settings
	// unlessToolset holds the faults that stand if the instance turns out to be a single tool.
	unlessToolset faults
}

// Agent is an agent as configured. Its model and tools name plugins, or entries of External.
type Agent struct {
	Name, Model, System string
	Tools, Approve      []string
	MaxSteps            int
	Strategy            Adviser
	Hooks               []Adviser
	// Models holds those besides Model that its strategy and hooks may name.
	Models []string
	// Peers holds the agents that it can reach, and Children those of them that are among its Tools.
	Peers, Children []string
	Description     string
	MaxDepth        int
	Budget          events.Budget
	ApprovalTimeout events.Duration
}

// Plugin returns the enabled plugin of that name, or nil.
func (c *Config) Plugin(name string) *Plugin {
	if i := slices.IndexFunc(c.Plugins, func(p *Plugin) bool { return p.Name == name }); i >= 0 {
		return c.Plugins[i]
	}
	return nil
}

// Agent returns the enabled agent of that name, or nil.
func (c *Config) Agent(name string) *Agent {
	if i := slices.IndexFunc(c.Agents, func(a *Agent) bool { return a.Name == name }); i >= 0 {
		return c.Agents[i]
	}
	return nil
}
