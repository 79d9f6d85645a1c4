package config

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
)

func (b *builder) addPlugin(entry *node) {
	enabled, ok := b.enabled("plugins", entry, "use")
	if ok && !enabled {
		b.disabled[entry.key] = entry
		return
	}
	p := &Plugin{Name: entry.key, entry: entry}
	if !ok || !b.findFactory(p) {
		b.plugins[p.Name] = nil
		return
	}
	if longest := 64 - len("_search"); p.Factory.Manifest.Kind == plugin.KindMemory && len(p.Name) > longest {
		b.add(entry.position, p.path(), "a memory's name is part of its tools' names, so it may have at most %d characters", longest)
	}
	common := commonShape(p.Factory.Manifest)
	b.readCommonKeys(p, entry.filter(func(key string) bool { return common.Properties[key] != nil }), common)
	p.settings = entry.filter(func(key string) bool { return common.Properties[key] == nil })
	unresolved := converter{}
	p.convert(&unresolved)
	b.faults = append(b.faults, unresolved.faults...)
	b.plugins[p.Name] = p
	b.config.Plugins = append(b.config.Plugins, p)
}

func (b *builder) findFactory(p *Plugin) bool {
	use := p.entry.get("use")
	if use.isNull() {
		for _, child := range p.entry.children {
			if child != use && suggest.Nearest(child.key, []string{"use"}) != "" {
				b.add(child.position, p.path(), `unknown key %q (did you mean "use"?)`, child.key)
				return false
			}
		}
		b.add(p.entry.position, p.path(), `the key "use" is required%s`, suggest.Hint("", b.registry.Names()))
		return false
	}
	var keys entryKeys
	if !b.decode(p.entry.with([]*node{use}), p.path(), shapes().entry, &keys) {
		return false
	}
	var err error
	if p.schema, err = b.registry.Settings(keys.Use); err == nil {
		p.Factory, _ = b.registry.Lookup(keys.Use)
		p.Dir, err = filepath.Abs(filepath.Dir(use.file))
	}
	if err != nil {
		b.add(use.position, p.path()+".use", "%v", err)
	}
	return err == nil
}

func (b *builder) readCommonKeys(p *Plugin, common *node, s *shape) {
	var keys struct { // the shape refuses those that are another kind's
		observingToolKeys
		priceKeys
	}
	if !p.Factory.Manifest.Pure() {
		keys.observingToolKeys = defaultKeys(p.Factory)
	}
	if !b.decode(common, p.path(), s, &keys) {
		return
	}
	p.Timeout, p.Retries = time.Duration(keys.Timeout), int(keys.Retries)
	p.Concurrency, p.RateLimit = int(keys.Concurrency), float64(keys.RateLimit)
	p.Description, p.Idempotent, p.Since, p.Price = keys.Description, keys.Idempotent, keys.Since.at, keys.Price
	if price := p.Price; price != nil && (price.Input < 0 || price.Output < 0 || price.Cached != nil && *price.Cached < 0) {
		b.add(common.get("price").position, p.path()+".price", "must not be negative")
	}
	if timeout := common.get("timeout"); timeout != nil && p.Timeout <= 0 {
		b.add(timeout.position, p.path()+".timeout", "must be longer than 0s")
	}
	if keys.Parameters == nil {
		return
	}
	// The decoded map has lost the order of its keys, which a model's answers depend on.
	parameters, path := common.get("parameters"), p.path()+".parameters"
	p.Parameters, _ = b.convert(parameters, place{verbatim: true})
	if _, err := schema.Compile(p.Parameters); err != nil {
		b.addSchemaError(parameters, path, "not valid in a JSON Schema: ", err)
	} else if kind := parameters.get("type"); kind != nil && kind.kind == scalarNode && kind.text != "object" {
		b.add(kind.position, path+".type", `must be "object", since a call's arguments are one`)
	} else if stray := strayArgument(parameters, p.Parameters); stray != nil {
		b.add(stray.position, path, "%.80q is not a JSON Schema keyword: arguments go under properties, as in {type: object, properties: {id: {type: string}}}", stray.key)
	}
}

// strayArgument finds an argument that is written among a schema's keywords, where it would be ignored.
// It looks only if the schema describes its arguments in no other way.
func strayArgument(parameters *node, document jsontext.Value) *node {
	var s shape
	if json.Unmarshal(document, &s) != nil || s.Ref != "" || len(s.Properties)+len(s.PatternProperties)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 {
		return nil
	}
	for _, child := range parameters.children {
		_, unknown := s.Extra[child.key]
		annotation := strings.HasPrefix(child.key, "x-") || child.key == "example"
		if kind := cmp.Or(child.get("type"), child); unknown && !annotation && typeNames[kind.text] != "" {
			return child
		}
	}
	return nil
}

// addSchemaError places each fault of a failed check at its own line.
func (f *faults) addSchemaError(n *node, path, prefix string, err error) {
	found, ok := errors.AsType[schema.Faults](err)
	if !ok {
		f.add(n.position, path, "%v", err)
	}
	for _, fault := range found {
		at, key := n.follow(path, fault.Path)
		f.add(at, key, "%s%s", prefix, fault.Problem)
	}
}

func (p *Plugin) path() string { return "plugins." + p.Name }

// place is where the plugin's own settings sit. A pure one's are logged, so they take no variables.
func (p *Plugin) place() place {
	return place{
		path: p.path(), shape: p.schema.Shape, verbatim: p.Factory.Manifest.Pure(),
		otherKeys: commonShape(p.Factory.Manifest).PropertyOrder,
	}
}

func (p *Plugin) convert(c *converter) jsontext.Value {
	settings, ok := c.convert(p.settings, p.place())
	if ok && !c.deferred && p.schema.Checker != nil {
		if err := p.schema.Checker.Check(settings); err != nil {
			c.addSchemaError(p.settings, p.path(), "", err)
		}
	}
	return settings
}

// Resolve returns the plugin's own settings as a JSON object that fits its schema, with the
// variables filled in from lookup. It adds the secrets among them to secrets.
func (p *Plugin) Resolve(lookup func(string) (string, bool), secrets *secret.Set) (jsontext.Value, error) {
	c := converter{lookup: lookup, secret: secrets.Add}
	settings := p.convert(&c)
	if err := c.err(); err != nil {
		return nil, err
	}
	return settings, nil
}

// Blame places an error about the plugin at its entry, or at the setting that the error names.
func (p *Plugin) Blame(err error) *Error {
	if setting, ok := errors.AsType[*plugin.SettingError](err); ok {
		steps := strings.FieldsFunc(setting.Key, func(r rune) bool { return strings.ContainsRune(".[]", r) })
		at, key := p.entry.follow(p.path(), steps)
		return at.errorf(key, "%s", setting.Problem)
	}
	if _, ok := err.(*json.SemanticError); ok { //nolint:errorlint // a wrapped one is about other JSON than the settings
		return decodeError(p.entry, p.path(), err)
	}
	return p.entry.errorf(p.path(), "%v", err)
}

// CheckInstance reports what only the instance can tell: whether it is the kind of tool that the config takes it for.
func (p *Plugin) CheckInstance(instance plugin.Plugin) error {
	if _, ok := instance.(plugin.Toolset); !ok {
		return p.unlessToolset.err()
	}
	var found faults
	for _, key := range []string{"description", "parameters"} {
		if given := p.entry.get(key); !given.isNull() {
			found.add(given.position, joinKey(p.path(), key), "does not apply: %s describes its own tools", p.Factory.Manifest.Name)
		}
	}
	return found.err()
}
