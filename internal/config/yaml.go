package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is the most bytes that a config may have, with its includes and with its aliases expanded.
const maxSize = 4 << 20

var tooLarge = fmt.Sprintf("the config is larger than the limit of %d MiB, with its includes and its aliases expanded", maxSize>>20)

// treeBuilder turns one file's syntax into nodes.
type treeBuilder struct {
	file string
	// room is what is left of maxSize. An alias shares its anchor's node, but costs as much as a copy.
	room    *int
	anchors map[string]anchor
	// size counts the bytes of all the values built so far.
	size int
}

type anchor struct {
	value *node
	size  int
}

// parseYAML returns a file's one document, or nil if it has none.
func parseYAML(file string, data []byte, room *int) (root *node, err error) {
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, &Error{File: file, Problem: "the file is not UTF-8 text"}
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	b := &treeBuilder{file: file, room: room, anchors: map[string]anchor{}}
	parsed, err := parseSyntax(text, pieceLength)
	if err != nil {
		return nil, b.syntaxError(err, text)
	}
	for _, document := range parsed.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, b.at(document.Body).errorf("", "a second YAML document starts here: a file holds one")
		}
		if root, err = b.build(document.Body); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// syntaxError leaves out the library's excerpt of the source, which may hold a secret.
func (b *treeBuilder) syntaxError(err error, text string) error {
	fault, ok := errors.AsType[yaml.Error](err)
	if !ok || fault.GetToken() == nil {
		return &Error{File: b.file, Problem: "not valid YAML"}
	}
	at, hint := position{b.file, fault.GetToken().Position.Line}, ""
	if lines := strings.Split(text, "\n"); at.line > 0 && at.line <= len(lines) && strings.Contains(lines[at.line-1], "${") {
		hint = ` (inside [ ] or { }, a variable needs quotes: "${NAME}")`
	}
	return at.errorf("", "not valid YAML: %s%s", fault.GetMessage(), hint)
}

func (b *treeBuilder) at(syntax ast.Node) position {
	return position{b.file, syntax.GetToken().Position.Line}
}

func (b *treeBuilder) build(syntax ast.Node) (*node, error) {
	b.size++
	switch syntax := syntax.(type) {
	case *ast.MappingNode:
		return b.mapping(syntax)
	case *ast.SequenceNode:
		return b.list(syntax)
	case *ast.MappingKeyNode:
		return b.build(syntax.Value)
	case *ast.AnchorNode:
		before := b.size
		value, err := b.build(syntax.Value)
		b.anchors[syntax.Name.GetToken().Value] = anchor{value, b.size - before}
		return value, err
	case *ast.AliasNode:
		return b.alias(syntax)
	case *ast.TagNode:
		return b.tagged(syntax)
	case *ast.LiteralNode:
		return b.scalar(syntax, syntax.Value.Value, false), nil
	case ast.ScalarNode:
		source := syntax.GetToken()
		if source.Type == token.ImplicitNullType {
			return b.scalar(syntax, "", true), nil
		}
		return b.scalar(syntax, source.Value, source.Type != token.SingleQuoteType && source.Type != token.DoubleQuoteType), nil
	}
	return nil, b.at(syntax).errorf("", "not valid YAML: a value is expected here")
}

func (b *treeBuilder) scalar(syntax ast.Node, text string, plain bool) *node {
	b.size += len(text)
	return &node{position: b.at(syntax), text: text, plain: plain}
}

func (b *treeBuilder) alias(syntax *ast.AliasNode) (*node, error) {
	name := syntax.Value.GetToken().Value
	target, ok := b.anchors[name]
	if !ok {
		return nil, b.at(syntax).errorf("", "no anchor &%.64s comes before this alias in this file", name)
	}
	b.size += target.size
	if *b.room -= target.size; *b.room < 0 {
		return nil, b.at(syntax).errorf("", "%s", tooLarge)
	}
	return target.value, nil
}

func (b *treeBuilder) tagged(syntax *ast.TagNode) (*node, error) {
	switch tag := syntax.Start.Value; tag {
	case "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
		return b.build(syntax.Value)
	case "!!str":
		value, err := b.build(syntax.Value)
		if err != nil {
			return nil, err
		}
		quoted := *value
		quoted.plain = false
		return &quoted, nil
	}
	return nil, b.at(syntax).errorf("", `YAML tags are not supported: put quotes around a value that starts with "!"`)
}

func (b *treeBuilder) list(syntax *ast.SequenceNode) (*node, error) {
	list := &node{position: b.at(syntax), kind: listNode}
	for _, item := range syntax.Values {
		value, err := b.build(item)
		if err != nil {
			return nil, err
		}
		list.children = append(list.children, value)
	}
	return list, nil
}

func (b *treeBuilder) mapping(syntax *ast.MappingNode) (*node, error) {
	mapping := &node{position: b.at(syntax), kind: mapNode}
	lines := map[string]int{}
	var inherited []*node
	for _, pair := range syntax.Values {
		child, err := b.pair(pair)
		if err != nil {
			return nil, err
		}
		if first, taken := lines[child.key]; taken {
			return nil, child.errorf("", "duplicate key %.80q: it is also on line %d", child.key, first)
		}
		lines[child.key] = child.line
		if !pair.Key.IsMergeKey() {
			mapping.children = append(mapping.children, child)
		} else if inherited, err = mergedKeys(child); err != nil {
			return nil, err
		}
	}
	for _, child := range inherited {
		if _, taken := lines[child.key]; !taken {
			lines[child.key] = child.line
			mapping.children = append(mapping.children, child)
		}
	}
	return mapping, nil
}

func (b *treeBuilder) pair(syntax *ast.MappingValueNode) (*node, error) {
	key, err := b.build(syntax.Key)
	if err != nil {
		return nil, err
	}
	if key.kind != scalarNode {
		return nil, b.at(syntax.Key).errorf("", "a key must be text")
	}
	value, err := b.build(syntax.Value)
	if err != nil {
		return nil, err
	}
	child := *value
	child.key, child.position = key.text, b.at(syntax.Key)
	return &child, nil
}

// mergedKeys returns what "<<" brings in, with the keys that win first.
func mergedKeys(value *node) ([]*node, error) {
	sources := []*node{value}
	if value.kind == listNode {
		sources = value.children
	}
	var keys []*node
	for _, source := range sources {
		if source.kind != mapNode {
			return nil, value.errorf("", `"<<" takes a mapping, or a list of mappings`)
		}
		keys = append(keys, source.children...)
	}
	return keys, nil
}
