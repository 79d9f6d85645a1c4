package schema

import (
	"encoding/json/jsontext"

	lru "github.com/hashicorp/golang-lru/v2"
)

var compiled, _ = lru.New[string, *Schema](4096) // it fails only on a size below 1

// Cached is Compile for a schema that is met again and again.
func Cached(raw jsontext.Value) (*Schema, error) {
	if s, ok := compiled.Get(string(raw)); ok {
		return s, nil
	}
	s, err := Compile(raw)
	if err == nil {
		compiled.Add(string(raw), s)
	}
	return s, err
}
