package config

import (
	"fmt"
	"os"

	"github.com/reel/reel/internal/registry"
)

// Load reads files, each over those before it, and checks all that it can without resolving the
// variables in plugins' own settings. Variables elsewhere come from the process's environment.
func Load(paths []string, reg *registry.Registry) (*Config, error) {
	r, err := readAll(paths)
	if err == nil {
		reg, err = r.factories(reg)
	}
	if err != nil {
		return nil, err
	}
	return build(r, reg)
}

func readAll(paths []string) (*reader, error) {
	r := newReader()
	for _, path := range paths {
		if err := r.read(path, nil); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// providers lists the variables that are enough to run on, the preferred one first.
var providers = []struct{ variable, use string }{
	{"DEEPSEEK_API_KEY", "deepseek"},
	{"ANTHROPIC_API_KEY", "anthropic"},
	{"OPENAI_API_KEY", "openai-responses"},
}

// Default is the config when there is no file: one agent on whichever provider's key is set.
func Default(reg *registry.Registry, getenv func(string) string) (*Config, error) {
	for _, provider := range providers {
		if getenv(provider.variable) == "" {
			continue
		}
		r := newReader()
		text := fmt.Appendf(nil, "{plugins: {%[1]s: {use: %[1]s}}, agents: {default: {model: %[1]s}}}", provider.use)
		if err := r.add("", text); err != nil {
			return nil, err
		}
		r.files = nil
		return build(r, reg)
	}
	return nil, &Error{Problem: "there is no config and no provider's key: set DEEPSEEK_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY, " +
		"write a reel.yaml, or try the example that needs no key with -c examples/support/reel.yaml"}
}

func newReader() *reader {
	return &reader{lookup: os.LookupEnv, room: maxSize, seen: map[string]bool{}}
}

// builder makes a Config of the merged tree.
type builder struct {
	converter
	registry *registry.Registry
	config   *Config
	// plugins holds the enabled entries, with nil for one at fault. disabled holds the others.
	plugins  map[string]*Plugin
	disabled map[string]*node
	external map[string]bool
}

func build(r *reader, reg *registry.Registry) (*Config, error) {
	root := &node{kind: mapNode}
	if len(r.layers) > 0 {
		root = merge(nil, r.layers)
	}
	b := &builder{
		lookup: r.lookup, registry: reg, config: &Config{Files: r.files, root: root, registry: reg},
		plugins: map[string]*Plugin{}, disabled: map[string]*node{}, external: map[string]bool{},
	}
	for _, name := range root.get("external").values() {
		b.addExternal(name)
	}
	for _, entry := range root.get("plugins").values() {
		b.addPlugin(entry)
	}
	for _, entry := range root.get("agents").values() {
		b.addAgent(entry)
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return b.config, nil
}

func (b *builder) addExternal(n *node) {
	name := expand(n.text, b.lookup).text
	if err := registry.CheckName(name); err != nil {
		b.add(n.position, "external", "%v", err)
	} else if !b.external[name] {
		b.external[name] = true
		b.config.External = append(b.config.External, name)
	}
}

// enabled checks an entry's name and form, and reads its switch. Even a disabled entry needs its
// main key, or a misspelt name in a later layer would silently disable nothing.
func (b *builder) enabled(section string, entry *node, mainKey string) (enabled, ok bool) {
	path := joinKey(section, entry.key)
	if err := registry.CheckName(entry.key); err != nil {
		b.add(entry.position, section, "%v", err)
		return false, false
	}
	if entry.kind != mapNode {
		b.add(entry.position, path, "must be a mapping with the key %q", mainKey)
		return false, false
	}
	keys := switchKeys{Enabled: true}
	if !b.decode(entry.filter(func(key string) bool { return key == "enabled" }), path, shapes().switches, &keys) {
		return false, false
	}
	if !keys.Enabled && entry.get(mainKey).isNull() {
		b.add(entry.position, path, "there is no such entry to disable: no file gives it a %q", mainKey)
		return false, false
	}
	return keys.Enabled, true
}
