package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"

	"github.com/reel/reel/pkg/plugin"
)

// transportKeys say how a server is reached, and not what it is asked.
var transportKeys = []string{"base_url", "api_key", "headers", "stream"}

// Digest fingerprints the settings that shape what a model, hook or strategy answers, however they are spelt, so that
// a backtest notices when they change. It covers no secret, and is "" for a tool, whose description says it all.
func (p *Plugin) Digest() string {
	if p.Factory.Manifest.Kind == plugin.KindTool {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(p.Factory.Manifest.Name+p.shaping().outline())))
}

// Gist returns the settings behind Digest for a report. Text may hold a secret that nothing marks,
// so it shows only numbers, switches, the model's name and its effort, and "…" for any other value.
func (p *Plugin) Gist() map[string]string {
	gist := map[string]string{}
	for _, setting := range p.shaping().children {
		value := scalarJSON(setting.text, setting.plain, p.schema.Shape.Properties[setting.key])
		named := setting.key == "model" || setting.key == "reasoning_effort"
		if gist[setting.key] = "…"; setting.kind == scalarNode && !looksSecret(setting.key) && (named || value.Kind() != '"') {
			gist[setting.key] = masked(setting.text, exposure{key: setting.key})
		}
	}
	return gist
}

func (p *Plugin) shaping() *node {
	return p.canonical(p.settings.filter(func(key string) bool {
		setting := p.schema.Shape.Properties[key]
		return !slices.Contains(transportKeys, key) && (setting == nil || !setting.WriteOnly)
	}), p.schema.Shape)
}

// canonical returns a value in one spelling, without the keys that are unset or have their default. Variables stay as written.
func (p *Plugin) canonical(n *node, s *shape) *node {
	plain := n.with(nil)
	if n.kind == scalarNode {
		switch value := canonicalJSON(scalarJSON(n.text, n.plain, s)); {
		case n.isNull():
			plain.text = "null"
		case value != nil && value.Kind() != '"':
			plain.text = string(value)
		}
	}
	for i, child := range n.children {
		inner := place{shape: s}.into(n, i).shape
		unset := n.kind == mapNode && child.isNull() && !untyped(inner)
		if value := p.canonical(child, inner); !unset && (s == nil || s.Properties[child.key] == nil || !p.isDefault(value, inner)) {
			plain.children = append(plain.children, value)
		}
	}
	return plain
}

// isDefault reports whether a property's value is the same as leaving it out.
func (p *Plugin) isDefault(n *node, s *shape) bool {
	derived := p.schema.Checker == nil // from a struct, in which a field that is left out is zero
	if n.kind != scalarNode {
		return derived && len(n.children) == 0 && (s.Type == "object" || slices.Contains(s.Types, "array"))
	}
	value := scalarJSON(n.text, n.plain, s)
	if s.Default != nil {
		return bytes.Equal(value, canonicalJSON(s.Default))
	}
	return derived && s.Type != "" && slices.Contains([]string{`""`, "0", "false"}, string(value)) // a pointer has Types instead
}

func canonicalJSON(value jsontext.Value) jsontext.Value {
	value = value.Clone()
	_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false)) // it fails only on nil
	return value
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
