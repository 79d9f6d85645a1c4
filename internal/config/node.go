package config

import (
	"slices"
	"strconv"
)

type nodeKind int

const (
	scalarNode nodeKind = iota
	listNode
	mapNode
)

// node is a YAML value. Aliases and layers share nodes, so none changes once it is built.
type node struct {
	// position is that of the value's key, if it has one.
	position
	kind nodeKind
	// key is the value's name in its mapping.
	key string
	// text is a scalar as written. A plain one had no quotes, so it may be a number, a boolean or null.
	text     string
	plain    bool
	children []*node
}

// get returns the child of a mapping or list by key or index, or nil.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	if n.kind == listNode {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.children) {
			return n.children[i]
		}
	} else if i := slices.IndexFunc(n.children, func(child *node) bool { return child.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// values returns the children of a node that may be absent.
func (n *node) values() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// follow walks as far along path as it can, and returns where it got to and the whole path after prefix.
func (n *node) follow(prefix string, path []string) (position, string) {
	at := n.position
	for _, step := range path {
		if n != nil && n.kind == listNode {
			prefix += "[" + step + "]"
		} else {
			prefix = joinKey(prefix, step)
		}
		if n = n.get(step); n != nil {
			at = n.position
		}
	}
	return at, prefix
}

// with returns a copy of n that has other children.
func (n *node) with(children []*node) *node {
	changed := *n
	changed.children = children
	return &changed
}

// filter returns a copy of a mapping with only the keys that keep accepts.
func (n *node) filter(keep func(key string) bool) *node {
	return n.with(slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return !keep(child.key) }))
}

func (n *node) isNull() bool {
	return n == nil || n.plain && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, n.text)
}

func joinKey(prefix, key string) string {
	if prefix == "" {
		return key
	}
	return prefix + "." + key
}

func indexKey(prefix string, i int) string { return prefix + "[" + strconv.Itoa(i) + "]" }
