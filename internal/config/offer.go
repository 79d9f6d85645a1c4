package config

import (
	"reflect"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Address returns the plugin's address on NATS.
func (p *Plugin) Address() protocol.Address {
	return protocol.Address{Kind: p.Factory.Manifest.Kind, Name: p.Name}
}

// Offer returns what the plugin's workers announce, as far as the config alone can tell: it lists no tools.
func (p *Plugin) Offer() protocol.Offer {
	manifest := p.Factory.Manifest
	return protocol.Offer{
		Use: manifest.Name, Version: manifest.Version, Timeout: events.Duration(p.Timeout), Retries: p.Retries,
		Requires: manifest.Requires, Price: p.Price, Points: manifest.Points, Since: p.Since, Erases: manifest.Erases, Digest: p.Digest(),
	}
}

// SingleTool reports whether the plugin is known to be one tool, which the config describes, without making an instance.
func (p *Plugin) SingleTool() bool {
	t := p.Factory.Instance
	return p.Description != "" || len(p.Parameters) > 0 || t != nil && t.Kind() != reflect.Interface && !t.Implements(reflect.TypeFor[plugin.Toolset]())
}

// ToolInfo returns a tool as the config describes it.
func (p *Plugin) ToolInfo() plugin.ToolInfo {
	return plugin.ToolInfo{Name: p.Name, Description: p.Description, Parameters: p.Parameters, Idempotent: p.Idempotent}
}
