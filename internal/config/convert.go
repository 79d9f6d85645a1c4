package config

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/reel/reel/internal/suggest"
)

// converter turns nodes into JSON of a given shape. It reports unknown keys, missing keys, wrong
// types and unset variables, and never quotes a value, which may be a secret.
type converter struct {
	faults
	// lookup reads a variable. If it is nil, values that hold one are passed over, and deferred is set.
	lookup   func(string) (string, bool)
	deferred bool
	// secret, if set, is told each secret that is met.
	secret func(string)
	out    []byte
}

// place is where a value sits.
type place struct {
	path  string
	shape *shape
	exposure
	// verbatim turns variables off, here and below.
	verbatim bool
	// verbatimKeys turns them off for some of a mapping's keys, and otherKeys are offered for its misspelt ones.
	verbatimKeys, otherKeys []string
}

// into returns the place of a list's or a mapping's i-th child.
func (p place) into(parent *node, i int) place {
	child := parent.children[i]
	next := place{verbatim: p.verbatim || slices.Contains(p.verbatimKeys, child.key)}
	if parent.kind == listNode {
		next.path = indexKey(p.path, i)
		if p.shape != nil {
			next.shape = p.shape.Items
		}
	} else {
		next.path = joinKey(p.path, child.key)
		if p.shape != nil {
			if next.shape = p.shape.Properties[child.key]; next.shape == nil {
				next.shape = p.shape.AdditionalProperties
			}
		}
	}
	next.exposure = p.exposure.into(child, next.shape)
	return next
}

// convert returns n as JSON, and whether it had no fault.
func (c *converter) convert(n *node, at place) (jsontext.Value, bool) {
	before := len(c.faults)
	c.out = nil
	c.value(n, at)
	return c.out, len(c.faults) == before && !c.full()
}

// decode fills a struct of this package's keys, and says whether it could.
func (c *converter) decode(n *node, path string, s *shape, keys any) bool {
	document, ok := c.convert(n, place{path: path, shape: s, verbatimKeys: loggedKeys})
	if !ok {
		return false
	}
	err := json.Unmarshal(document, keys)
	if err != nil {
		c.faults = append(c.faults, decodeError(n, path, err))
	}
	return err == nil
}

// decodeError places an error of the JSON decoder at the value that caused it.
func decodeError(n *node, path string, err error) *Error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return n.errorf(path, "%v", err)
	}
	at, key := n.follow(path, slices.Collect(semantic.JSONPointer.Tokens()))
	if semantic.Err == nil {
		return at.errorf(key, "has the wrong type")
	}
	return at.errorf(key, "%v", semantic.Err)
}

func (c *converter) value(n *node, at place) {
	switch {
	case c.full():
	case n.kind == mapNode && allows(at.shape, "object"):
		c.mapping(n, at)
	case n.kind == listNode && allows(at.shape, "array"):
		c.list(n, at)
	case n.kind == mapNode:
		c.add(n.position, at.path, "must be %s, not a mapping", wanted(at.shape))
	case n.kind == listNode:
		c.add(n.position, at.path, "must be %s, not a list", wanted(at.shape))
	case !n.isNull():
		c.scalar(n, at)
	case allows(at.shape, "null"):
		c.out = append(c.out, "null"...)
	default:
		c.add(n.position, at.path, "must be %s, but has no value", wanted(at.shape))
	}
}

func (c *converter) list(n *node, at place) {
	c.out = append(c.out, '[')
	for i, item := range n.children {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.value(item, at.into(n, i))
	}
	c.out = append(c.out, ']')
}

func (c *converter) mapping(n *node, at place) {
	c.out = append(c.out, '{')
	start := len(c.out)
	var meant []string
	for i, child := range n.children {
		inner := at.into(n, i)
		switch {
		case c.full():
			return
		case forbids(at.shape, child.key):
			known := slices.Concat(slices.Sorted(maps.Keys(at.shape.Properties)), at.otherKeys)
			c.add(child.position, at.path, "unknown key %.80q%s", child.key, suggest.Hint(child.key, known))
			meant = append(meant, suggest.Nearest(child.key, known))
		case child.isNull() && !untyped(inner.shape):
			// A key with no value is unset, which is how a later layer takes one away.
		default:
			if len(c.out) > start {
				c.out = append(c.out, ',')
			}
			c.out = append(append(c.out, quote(child.key)...), ':')
			c.value(child, inner)
		}
	}
	c.out = append(c.out, '}')
	if at.shape == nil {
		return
	}
	for _, key := range at.shape.Required {
		child := n.get(key)
		if (child == nil || child.isNull() && !untyped(at.shape.Properties[key])) && !slices.Contains(meant, key) {
			c.add(n.position, at.path, "the key %q is required", key)
		}
	}
}

// forbids says whether s is closed and has no such key. The library reads "false" as {"not": {}}.
func forbids(s *shape, key string) bool {
	return s != nil && s.Properties[key] == nil && len(s.PatternProperties) == 0 &&
		s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil && untyped(s.AdditionalProperties.Not)
}

func (c *converter) scalar(n *node, at place) {
	value, ok := c.expand(n, at)
	if !ok {
		return
	}
	if c.secret != nil {
		for _, found := range at.secretsIn(value) {
			c.secret(found)
		}
	}
	bare, origin := n.plain, ""
	if len(value.variables) > 0 {
		// A variable is text, unless text is not allowed.
		bare, origin = !allows(at.shape, "string"), fmt.Sprintf(" (it comes from ${%s})", value.variables[0].name)
	}
	converted := scalarJSON(value.text, bare, at.shape)
	switch {
	case converted == nil && scalarJSON(value.text, true, at.shape) != nil:
		c.add(n.position, at.path, "must be %s, with no quotes", wanted(at.shape))
	case converted == nil:
		c.add(n.position, at.path, "must be %s%s", wanted(at.shape), origin)
	case at.shape != nil && converted.Kind() == '0':
		if problem := outOfRange(converted, at.shape); problem != "" {
			c.add(n.position, at.path, "%s%s", problem, origin)
		}
	}
	c.out = append(c.out, converted...)
}

// expand fills in a scalar's variables, and says whether it now has a value.
func (c *converter) expand(n *node, at place) (expansion, bool) {
	if at.verbatim {
		return expansion{text: n.text}, true
	}
	if c.lookup == nil {
		value := expand(n.text, noVariables)
		c.deferred = c.deferred || len(value.variables) > 0
		return value, len(value.variables) == 0
	}
	value := expand(n.text, c.lookup)
	for _, v := range value.variables {
		if v.unset {
			c.add(n.position, at.path, "the variable %[1]s is not set: set it, give a default as ${%[1]s:-value}, or write $${%[1]s} for the text itself", v.name)
			return value, false
		}
		if !utf8.ValidString(v.value) {
			c.add(n.position, at.path, "the variable %s is not UTF-8 text", v.name)
			return value, false
		}
	}
	return value, true
}

func outOfRange(number jsontext.Value, s *shape) string {
	value, _ := strconv.ParseFloat(string(number), 64)
	switch {
	case s.Minimum != nil && value < *s.Minimum:
		return "must be at least " + strconv.FormatFloat(*s.Minimum, 'f', -1, 64)
	case s.Maximum != nil && value > *s.Maximum:
		return "must be at most " + strconv.FormatFloat(*s.Maximum, 'f', -1, 64)
	}
	return ""
}
