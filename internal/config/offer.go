package config

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strconv"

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

// transportKeys say how a server is reached, and not what it is asked.
var transportKeys = []string{"base_url", "api_key", "headers", "stream"}

// Digest fingerprints the settings, as written, that shape what a model, hook or strategy answers, so that
// a backtest notices when they change. It covers no secret, and is "" for a tool, whose description says it all.
func (p *Plugin) Digest() string {
	if p.Factory.Manifest.Kind == plugin.KindTool {
		return ""
	}
	shaping := p.settings.filter(func(key string) bool {
		setting := p.schema.Shape.Properties[key]
		return !slices.Contains(transportKeys, key) && (setting == nil || !setting.WriteOnly)
	})
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(p.Factory.Manifest.Name+shaping.outline())))
}

// outline returns a value as text that depends on neither its layout nor the order of its keys.
func (n *node) outline() string {
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		parts[i] = strconv.Quote(child.key) + child.outline()
	}
	if n.kind == mapNode {
		slices.Sort(parts)
	}
	return fmt.Sprintf("%q%s", n.text, parts)
}

// SingleTool reports whether the plugin is known to be one tool, which the config describes, without making an instance.
func (p *Plugin) SingleTool() bool {
	t := p.Factory.Instance
	return p.Description != "" || len(p.Parameters) > 0 || t != nil && t.Kind() != reflect.Interface && !t.Implements(reflect.TypeFor[plugin.Toolset]())
}

// ToolInfo returns a tool as the config describes it.
func (p *Plugin) ToolInfo() plugin.ToolInfo {
	return plugin.ToolInfo{ToolSpec: events.ToolSpec{Name: p.Name, Description: p.Description, Parameters: p.Parameters}, Idempotent: p.Idempotent}
}
