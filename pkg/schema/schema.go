// Package schema checks JSON against a JSON Schema, and derives schemas from Go types.
// It is pure: it reads no file and no network, and equal input gives an equal message.
package schema

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// location is the made-up address of every schema, so that no message depends on the working directory.
const location = "reel:///schema"

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
}

// Compile compiles a schema, as draft 2020-12 unless it says otherwise. An empty one allows any JSON.
// If the schema breaks the rules for schemas, the error wraps the Faults.
func Compile(raw jsontext.Value) (*Schema, error) {
	if len(raw) == 0 {
		raw = jsontext.Value("true")
	}
	document, err := decode(raw)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, fmt.Errorf("not a valid JSON Schema: %w", explain(invalid.Err))
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("the schema refers to %q, and nothing outside it is ever loaded", outside.URL)
	}
	if err != nil {
		return nil, fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	return &Schema{compiled}, nil
}

// Check returns an error if document is not JSON, and Faults if it does not fit the schema.
func (s *Schema) Check(document []byte) error {
	value, err := decode(document)
	if err != nil {
		return err
	}
	if err := s.compiled.Validate(value); err != nil {
		return explain(err)
	}
	return nil
}

// compilePattern leaves to the tool the patterns that only a backtracking engine can run, such as
// lookaheads: schemas generated from JavaScript are full of them, and must stay usable.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		switch fault.Code {
		case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidEscape, syntax.ErrInvalidRepeatSize:
			return unchecked(pattern), nil
		}
	}
	return compiled, err
}

type unchecked string

func (u unchecked) String() string        { return string(u) }
func (unchecked) MatchString(string) bool { return true }
