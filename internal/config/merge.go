package config

import "slices"

// merge combines the values that several layers give to one path. Mappings merge key by key, and
// for anything else the last layer wins.
func merge(path []string, layers []*node) *node {
	if len(path) == 1 {
		// An empty section says nothing, and takes nothing away.
		if said := slices.DeleteFunc(slices.Clone(layers), (*node).isNull); len(said) > 0 {
			layers = said
		}
	}
	last := layers[len(layers)-1]
	switch {
	case len(path) == 1 && (path[0] == "external" || path[0] == "plugin_dirs"):
		var names []*node
		for _, layer := range layers {
			names = append(names, layer.children...)
		}
		return last.with(names)
	case len(path) == 3 && path[2] == "parameters":
		return last // half of one schema and half of another is neither
	}
	layers = surviving(layers, len(path) == 2 && path[0] == "plugins")
	if len(layers) <= 1 {
		return last
	}
	var keys []string
	values := map[string][]*node{}
	for _, layer := range layers {
		for _, child := range layer.children {
			if values[child.key] == nil {
				keys = append(keys, child.key)
			}
			values[child.key] = append(values[child.key], child)
		}
	}
	children := make([]*node, len(keys))
	for i, key := range keys {
		children[i] = merge(append(path, key), values[key])
	}
	return layers[0].with(children)
}

// surviving returns the mappings that no later layer replaces. A plugin entry that changes "use"
// replaces those before it, since their settings were meant for another plugin.
func surviving(layers []*node, pluginEntry bool) []*node {
	first, use := 0, ""
	for i, layer := range layers {
		if layer.kind != mapNode {
			first, use = i+1, ""
		} else if named := layer.get("use"); pluginEntry && named != nil {
			if use != "" && use != named.text {
				first = i
			}
			use = named.text
		}
	}
	return layers[first:]
}
