package plugindir

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reel/reel/internal/jsontype"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
)

const maxManifest = 1 << 20

var bom = []byte("\uFEFF")

// manifest is what manifest.json holds.
type manifest struct {
	plugin.Manifest
	// Command is the program and its arguments. It runs in the plugin's folder.
	Command []string `json:"command"`
}

// source is a manifest as it was written, which knows the line of each value.
type source struct {
	file string
	text []byte
}

// parse decodes the manifest, and refuses unknown keys, repeated keys and wrong types.
func (s *source) parse() (m manifest, fault *Error) {
	if len(s.text) > maxManifest {
		return m, &Error{File: s.file, Problem: fmt.Sprintf("a manifest may have %d MiB", maxManifest>>20)}
	}
	s.text = bytes.TrimPrefix(s.text, bom)
	err := json.Unmarshal(s.text, &m, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return m, &Error{File: s.file, Line: s.lineAt(syntax.ByteOffset), Problem: fmt.Sprintf("not valid JSON: %v", syntax.Err)}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return m, nil
	case !ok:
		return m, s.blame(fmt.Sprintf("not valid JSON: %v", err))
	}
	path := slices.Collect(semantic.JSONPointer.Tokens())
	if errors.Is(err, json.ErrUnknownName) {
		return m, s.blame("unknown key"+suggest.Hint(semantic.JSONPointer.LastToken(), manifestKeys()), path...)
	}
	return m, s.blame("must be "+jsontype.Describe(semantic.GoType), path...)
}

// check finds the faults that only a manifest on disk can have.
func (s *source) check(m manifest) *Error {
	if kinds[m.Kind] == nil {
		return s.blame(fmt.Sprintf("a plugin directory cannot hold a %s", m.Kind), "kind")
	}
	if len(m.Command) == 0 || m.Command[0] == "" {
		return s.blame(`name a program and its arguments, such as ["python3", "main.py"]`, "command")
	}
	if len(m.Schema) > 0 && m.Schema.Kind() != '{' {
		return s.blame("must be an object", "config_schema")
	}
	_, err := schema.Compile(m.Schema)
	if faults, ok := errors.AsType[schema.Faults](err); ok && len(faults) > 0 {
		return s.blame("not valid in a JSON Schema: "+faults[0].Problem, append([]string{"config_schema"}, faults[0].Path...)...)
	} else if err != nil {
		return s.blame(err.Error(), "config_schema")
	}
	return nil
}

// blame places a fault at the value that path leads to, or else at the start of the file.
func (s *source) blame(problem string, path ...string) *Error {
	var pointer jsontext.Pointer
	for _, step := range path {
		pointer = pointer.AppendToken(step)
	}
	fault := &Error{File: s.file, Line: 1, Key: fmt.Sprintf("%.120s", strings.Join(path, ".")), Problem: problem}
	dec := jsontext.NewDecoder(bytes.NewReader(s.text))
	for _, err := dec.ReadToken(); err == nil; _, err = dec.ReadToken() {
		if dec.StackDepth() <= len(path)+1 && dec.StackPointer() == pointer {
			fault.Line = s.lineAt(dec.InputOffset())
			break
		}
	}
	return fault
}

func (s *source) lineAt(offset int64) int {
	return 1 + bytes.Count(s.text[:min(int(offset), len(s.text))], []byte("\n"))
}

func manifestKeys() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[manifest]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}
