// Package jsontype names Go types in the words of JSON, for errors about what a user wrote.
package jsontype

import "reflect"

// Describe completes "it must be".
func Describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Int || kind == reflect.Int64:
		return "a whole number"
	case kind == reflect.Uint64:
		return "a whole number, 0 or more"
	case kind == reflect.Float64:
		return "a number"
	}
	return "an object"
}
