package config

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"

	"github.com/reel/reel/internal/registry"
)

// JSONSchema returns the schema of a config file, for editors. It requires no key of an entry,
// since another file may give it.
func JSONSchema(reg *registry.Registry) (jsontext.Value, error) {
	entry := &shape{Type: "object", Properties: forEditors(shapes().entry).Properties}
	for _, name := range reg.Names() {
		settings, err := reg.Settings(name)
		if err != nil {
			return nil, err
		}
		factory, _ := reg.Lookup(name)
		common, keys := forEditors(commonShape(factory.Manifest)), forEditors(settings.Shape)
		maps.Copy(common.Properties, keys.Properties)
		keys.Properties, keys.PropertyOrder, keys.Required = common.Properties, nil, nil
		if len(factory.Manifest.Schema) > 0 && keys.ID == "" {
			keys.ID = "urn:reel:plugin:" + name // so that its own references still resolve
		}
		use := &shape{Const: new(any(name)), Description: factory.Manifest.Summary}
		entry.Properties["use"].Enum = append(entry.Properties["use"].Enum, name)
		entry.AllOf = append(entry.AllOf, &shape{
			If:   &shape{Properties: map[string]*shape{"use": use}, Required: []string{"use"}},
			Then: keys,
		})
	}
	agent := forEditors(shapes().agent)
	agent.Required = nil

	file := forEditors(shapes().file)
	file.Schema, file.Title = "https://json-schema.org/draft/2020-12/schema", "reel configuration"
	file.PatternProperties = map[string]*shape{"^x-": {}}
	for section, each := range map[string]*shape{"plugins": entry, "agents": agent} {
		file.Properties[section].AdditionalProperties = each
		file.Properties[section].PropertyNames = &shape{Pattern: registry.NamePattern}
	}
	return json.Marshal(file, jsontext.WithIndent("  "))
}

// forEditors returns a copy of s that takes what the loader takes: a variable for any scalar,
// and a bare number or boolean for text.
func forEditors(s *shape) *shape {
	s = s.CloneSchemas()
	loosen(s)
	return s
}

func loosen(s *shape) {
	if untyped(s) {
		return
	}
	types := slices.Clone(s.Types)
	if s.Type != "" {
		types = []string{s.Type}
	}
	switch {
	case allows(s, "string"):
		types = append(types, "number", "boolean")
	case allows(s, "boolean") || allows(s, "integer") || allows(s, "number"):
		types, s.Pattern = append(types, "string"), `\$\{`
	}
	slices.Sort(types)
	s.Type, s.Types = "", slices.Compact(types)
	for _, property := range s.Properties {
		loosen(property)
	}
	loosen(s.Items)
	loosen(s.AdditionalProperties)
}
