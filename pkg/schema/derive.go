package schema

import (
	"cmp"
	"encoding"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Derive returns the schema of the JSON that decodes into t. A type that decodes itself from text
// is a string, and one that decodes itself from JSON may be anything. A field tagged
// `secret:"true"` is writeOnly, and a `default` tag gives the value that leaving it out amounts to.
func Derive(t reflect.Type) (*jsonschema.Schema, error) {
	custom := map[reflect.Type]*jsonschema.Schema{}
	findCustom(t, custom, map[reflect.Type]bool{})
	derived, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: custom})
	if err != nil {
		return nil, err
	}
	applyTags(t, derived)
	return derived, nil
}

func findCustom(t reflect.Type, custom map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	switch reflect.New(t).Interface().(type) {
	case encoding.TextUnmarshaler:
		custom[t] = &jsonschema.Schema{Type: "string"}
		return
	case json.Unmarshaler, json.UnmarshalerFrom:
		custom[t] = &jsonschema.Schema{}
		return
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		findCustom(t.Elem(), custom, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			findCustom(field.Type, custom, seen)
		}
	}
}

func applyTags(t reflect.Type, s *jsonschema.Schema) {
	if s == nil {
		return
	}
	switch t.Kind() {
	case reflect.Pointer:
		if len(s.Types) == 1 {
			s.Types = nil // a pointer to any JSON comes out as "only null"
		}
		applyTags(t.Elem(), s)
	case reflect.Slice, reflect.Array:
		applyTags(t.Elem(), s.Items)
	case reflect.Map:
		applyTags(t.Elem(), s.AdditionalProperties)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := s.Properties[cmp.Or(name, field.Name)]; property != nil {
				property.WriteOnly = property.WriteOnly || field.Tag.Get("secret") == "true"
				if text, ok := field.Tag.Lookup("default"); ok {
					if property.Default = []byte(text); property.Type == "string" || !jsontext.Value(text).IsValid() {
						property.Default, _ = json.Marshal(text)
					}
				}
				applyTags(field.Type, property)
			}
		}
	}
}
