package config

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reel/reel/internal/secret"
)

// Shown is a merged config for people to read: variables stay as written, and secrets are masked.
// It prints as YAML with each value's source in a comment, and marshals as JSON.
type Shown struct {
	Files  []string       `json:"files"`
	Config jsontext.Value `json:"config"`
	// Sources maps the path of each value, such as "plugins.gpt.model", to its "file:line".
	Sources map[string]string `json:"sources"`

	text string
}

func (s *Shown) String() string { return s.text }

// Show describes the merged config, with its disabled entries.
func (c *Config) Show() *Shown {
	w := &shower{plugins: map[string]*Plugin{}, sources: map[string]string{}}
	for _, p := range c.Plugins {
		w.plugins[p.path()] = p
	}
	w.collection(c.root, place{shape: shapes().file}, "", "")
	return &Shown{Files: c.Files, Config: w.json, Sources: w.sources, text: w.yaml.String()}
}

// shower writes the tree in both forms at once.
type shower struct {
	plugins map[string]*Plugin
	sources map[string]string
	json    []byte
	yaml    strings.Builder
}

// collection writes a list or a mapping. Its first line starts with lead, and the others with indent.
func (w *shower) collection(n *node, at place, lead, indent string) {
	opening, closing := brackets(n)
	w.json = append(w.json, opening...)
	for i, child := range n.children {
		if i > 0 {
			w.json, lead = append(w.json, ','), indent
		}
		label := "-"
		if n.kind == mapNode {
			w.json, label = append(append(w.json, quote(child.key)...), ':'), yamlText(child.key)+":"
		}
		switch inner := w.into(at, n, i); {
		case len(child.children) == 0:
			w.leaf(child, inner, lead+label+" ")
		case n.kind == listNode:
			w.collection(child, inner, lead+"- ", indent+"  ")
		default:
			w.yaml.WriteString(lead + label + "\n")
			w.collection(child, inner, indent+"  ", indent+"  ")
		}
	}
	w.json = append(w.json, closing...)
}

func brackets(n *node) (opening, closing string) {
	if n.kind == listNode {
		return "[", "]"
	}
	return "{", "}"
}

// into is place.into, but knows the shape of each entry.
func (w *shower) into(at place, parent *node, i int) place {
	if p := w.plugins[at.path]; p != nil {
		at.shape = p.schema.Shape
		if common := commonShape(p.Factory.Manifest); common.Properties[parent.children[i].key] != nil {
			at.shape = common
		}
	}
	inner := at.into(parent, i)
	switch {
	case at.path == "agents":
		inner.shape = shapes().agent
	case at.path == "plugins" && w.plugins[inner.path] == nil:
		inner.mixed = true // a disabled entry has no schema to say what is secret
	}
	return inner
}

func (w *shower) leaf(n *node, at place, lead string) {
	var value jsontext.Value
	switch {
	case n.kind != scalarNode:
		opening, closing := brackets(n)
		value = jsontext.Value(opening + closing)
	case n.isNull():
		value = jsontext.Value("null")
	default:
		text := masked(n.text, at.exposure)
		if value = scalarJSON(text, n.plain, at.shape); value == nil {
			value = quote(text)
		}
	}
	source := cmp.Or(n.String(), "built in")
	w.json, w.sources[at.path] = append(w.json, value...), source
	text := string(value)
	if value.Kind() == '"' {
		text = yamlText(masked(n.text, at.exposure))
	}
	fmt.Fprintf(&w.yaml, "%-48s  # %s\n", lead+text, source)
}

// masked hides the secrets that are written out in text, however short, and keeps the names of variables.
func masked(text string, e exposure) string {
	secrets := e.secretsIn(expand(text, noVariables))
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, found := range secrets {
		rest := reference.ReplaceAllString(authScheme.ReplaceAllString(found, ""), "")
		switch {
		case rest == "" || strings.HasSuffix(found, "@"):
		case strings.Contains(text, found):
			text = strings.ReplaceAll(text, found, secret.Mask)
		case e.whole() && !strings.Contains(text, secret.Mask) && len(expand(text, noVariables).variables) == 0:
			return secret.Mask // an escape changed its spelling
		}
	}
	return text
}

var bareText = regexp.MustCompile(`^[A-Za-z_/$](?:[\w./@${}-]|:[\w/-])*$`)

// yamlText quotes text unless it reads the same without.
func yamlText(text string) string {
	n := node{text: text, plain: true}
	if bareText.MatchString(text) && !n.isNull() && scalarJSON(text, true, nil).Kind() == '"' {
		return text
	}
	return string(quote(text))
}
