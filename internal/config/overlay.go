package config

import (
	"os"
	"strings"
)

// Overlay returns the config with a text merged over it, as a later file would be. The text may come from someone
// who has no access to this machine, so it can bring in no file, folder or variable. name stands for it in errors.
func (c *Config) Overlay(name, text string) (*Config, error) {
	room := maxSize - len(text)
	if room < 0 {
		return nil, &Error{File: name, Problem: tooLarge}
	}
	layer, err := parseYAML(name, []byte(text), &room)
	if err != nil {
		return nil, err
	}
	if layer.isNull() {
		return c, nil
	}
	layer = layer.filter(func(key string) bool { return !strings.HasPrefix(key, "x-") })
	if err := c.checkSealed(layer); err != nil {
		return nil, err
	}
	keys := converter{lookup: noVariables}
	if !keys.decode(outline(layer), "", shapes().file, &fileKeys{}) {
		return nil, keys.err()
	}
	return build(&reader{lookup: os.LookupEnv, layers: []*node{c.root, layer}, files: c.Files}, c.registry)
}

// checkSealed refuses whatever would have a layer read from this machine.
func (c *Config) checkSealed(layer *node) error {
	for _, key := range []string{"include", "plugin_dirs"} {
		if n := layer.get(key); n != nil {
			return n.errorf(key, "only a config file can read other files")
		}
	}
	// Switching an entry on would fill in the variables that it holds.
	for _, section := range []string{"plugins", "agents"} {
		for _, entry := range layer.get(section).values() {
			if c.root.get(section).get(entry.key) != nil && c.Plugin(entry.key) == nil && c.Agent(entry.key) == nil {
				return entry.errorf(joinKey(section, entry.key), "it is disabled, and only a config file can change that")
			}
		}
	}
	return refuseVariables(layer, nil)
}

func refuseVariables(n *node, path []string) error {
	if len(path) == 3 && path[0] == "agents" && path[2] == "system" && n.kind == scalarNode {
		return nil // a prompt is sent as it is written
	}
	if len(expand(n.text, noVariables).variables)+len(expand(n.key, noVariables).variables) > 0 {
		return n.errorf(strings.Join(path, "."), "only a config file can read variables")
	}
	for _, child := range n.children {
		if err := refuseVariables(child, append(path, child.key)); err != nil {
			return err
		}
	}
	return nil
}
