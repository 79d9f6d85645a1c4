package openapi

import (
	"cmp"
	"encoding"
	"encoding/json/v2"
	"path"
	"reflect"
	"strings"
	"time"
)

// Types derives the schemas of Go types. Unlike schema.Derive, it describes each named struct once and
// refers to it, so that types may be recursive and generated clients get their names.
type Types struct {
	schemas map[string]*Schema
	names   map[reflect.Type]string
}

// NewTypes returns a set that has described nothing yet.
func NewTypes() *Types { return &Types{map[string]*Schema{}, map[reflect.Type]string{}} }

// Define gives a type the schema that its shape does not tell, and a name.
func (ts *Types) Define(t reflect.Type, name string, schema *Schema) {
	ts.names[t], ts.schemas[name] = name, schema
}

// Enum defines a string type by its values.
func (ts *Types) Enum[T ~string](values ...T) {
	schema := &Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	t := reflect.TypeFor[T]()
	ts.Define(t, t.Name(), schema)
}

// Of returns the schema of a type's JSON. A field's `jsonschema` tag is its description, and its `enum` tag lists its values.
func (ts *Types) Of(t reflect.Type) *Schema {
	if name, known := ts.names[t]; known {
		return &Schema{Ref: "#/components/schemas/" + name}
	}
	switch reflect.New(t).Interface().(type) {
	case *time.Time:
		return &Schema{Type: "string", Format: "date-time"}
	case *[]byte:
		return &Schema{Type: "string", ContentEncoding: "base64"}
	case encoding.TextMarshaler:
		return &Schema{Type: "string"}
	case json.Marshaler:
		return &Schema{Description: "Any JSON value."}
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return ts.Of(t.Elem())
	case t.Kind() == reflect.Bool:
		return &Schema{Type: "boolean"}
	case t.Kind() == reflect.String:
		return &Schema{Type: "string"}
	case zero.CanInt():
		return &Schema{Type: "integer"}
	case zero.CanUint():
		return &Schema{Type: "integer", Minimum: new(0.0)}
	case zero.CanFloat():
		return &Schema{Type: "number"}
	case t.Kind() == reflect.Slice:
		return &Schema{Type: "array", Items: ts.Of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &Schema{Type: "object", AdditionalProperties: ts.Of(t.Elem())}
	case t.Kind() != reflect.Struct:
		panic("openapi: no schema for " + t.String())
	}
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	if t.Name() == "" {
		return ts.addFields(object, t)
	}
	ts.Define(t, ts.nameFor(t), object)
	ts.addFields(object, t)
	return ts.Of(t)
}

// nameFor puts the package's name first if another type has the plain one.
func (ts *Types) nameFor(t reflect.Type) string {
	name := capitalize(t.Name())
	if ts.schemas[name] != nil {
		return capitalize(path.Base(t.PkgPath())) + name
	}
	return name
}

func capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func (ts *Types) addFields(object *Schema, t reflect.Type) *Schema {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			ts.addFields(object, field.Type)
		case field.IsExported() && name != "-" && options != "embed": // an embedded map takes any other member
			name = cmp.Or(name, field.Name)
			property := ts.Of(field.Type)
			if values, ok := field.Tag.Lookup("enum"); ok {
				for value := range strings.SplitSeq(values, ",") {
					property.Enum = append(property.Enum, value)
				}
			}
			if !strings.Contains(options, "omit") {
				object.Required = append(object.Required, name)
				if field.Type.Kind() == reflect.Pointer {
					property = &Schema{AnyOf: []*Schema{property, {Type: "null"}}}
				}
			}
			property.Description = cmp.Or(field.Tag.Get("jsonschema"), property.Description)
			object.Properties[name], object.PropertyOrder = property, append(object.PropertyOrder, name)
		}
	}
	return object
}
