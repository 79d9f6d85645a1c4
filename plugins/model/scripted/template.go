package scripted

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// placeholder matches {{name}}, {{name.field.0}} and {{name | number}}.
var placeholder = regexp.MustCompile(`\{\{\s*([^\s{}|"]+)\s*(?:\|\s*(\w+)\s*)?\}\}`)

func checkPlaceholders(templates, names []string) error {
	for _, match := range placeholder.FindAllStringSubmatch(strings.Join(templates, "\n"), -1) {
		if name, _, _ := strings.Cut(match[1], "."); !slices.Contains(names, name) {
			return fmt.Errorf("%s is unknown: this rule has %s", match[0], strings.Join(names, ", "))
		}
		if match[2] != "" && match[2] != "number" {
			return fmt.Errorf("%s is unknown: the only conversion is number", match[0])
		}
	}
	return nil
}

// values are what a matching rule's placeholders stand for.
type values struct {
	*scene
	captures map[string]string
	// matched is the index of the result that the rule matched.
	matched int
}

// capture reports whether pattern is found in text, and keeps its groups by number and by name.
func (v *values) capture(pattern *regexp.Regexp, text string) bool {
	groups := pattern.FindStringSubmatch(text)
	for i := 1; i < len(groups); i++ {
		v.captures[strconv.Itoa(i)] = groups[i]
		if name := pattern.SubexpNames()[i]; name != "" {
			v.captures[name] = cmp.Or(groups[i], v.captures[name]) // alternatives may share a name
		}
	}
	return groups != nil
}

// lookup returns a placeholder's value: a string, unless it is a field of some JSON or a number.
func (v *values) lookup(match []string) (jsontext.Value, error) {
	text, path, found := v.source(strings.Split(match[1], "."))
	value := jsontext.Value(text)
	for _, step := range path {
		value = field(value, step)
	}
	if !found || (len(path) > 0 && value == nil) {
		return nil, fmt.Errorf("there is no %s in %.200q", match[0], text)
	}
	if len(path) > 0 {
		text = asText(value)
	}
	switch number := jsontext.Value(text); {
	case match[2] != "" && (number.Kind() != '0' || !number.IsValid()):
		return nil, fmt.Errorf("%s is %.200q, which is not a number", match[0], text)
	case match[2] != "":
		return number, nil
	case len(path) > 0:
		return value, nil
	}
	return jsontext.AppendQuote(nil, text)
}

// source returns the text that a path starts from, and the rest of the path.
func (v *values) source(path []string) (text string, rest []string, found bool) {
	if text, ok := v.captures[path[0]]; ok {
		return text, path[1:], true
	}
	switch {
	case path[0] == "user":
		return v.user, path[1:], true
	case path[0] == "result":
		return v.results[v.matched].Content, path[1:], true
	case path[0] == "arguments" && v.matched < len(v.calls):
		return v.calls[v.matched].Arguments, path[1:], true
	case path[0] == "results" && len(path) > 1:
		if i, ok := index(path[1], len(v.results)); ok {
			return v.results[i].Content, path[2:], true
		}
	}
	return "", nil, false
}

// field returns a member of an object or an element of an array, or nil.
func field(value jsontext.Value, step string) jsontext.Value {
	var object map[string]jsontext.Value
	var array []jsontext.Value
	if json.Unmarshal(value, &object) == nil {
		return object[step]
	}
	if json.Unmarshal(value, &array) == nil {
		if i, ok := index(step, len(array)); ok {
			return array[i]
		}
	}
	return nil
}

func index(step string, length int) (int, bool) {
	i, err := strconv.Atoi(step)
	return i, err == nil && i >= 0 && i < length
}

func asText(value jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return string(text)
	}
	return string(value)
}

// fillText replaces the placeholders of a template. What they stand for is never read as a template.
func (v *values) fillText(template string) (string, error) {
	var failed error
	text := placeholder.ReplaceAllStringFunc(template, func(found string) string {
		value, err := v.lookup(placeholder.FindStringSubmatch(found))
		failed = cmp.Or(failed, err)
		return asText(value)
	})
	return text, failed
}

// fillJSON fills each string of a JSON template, so that no text can change its structure.
func (v *values) fillJSON(template jsontext.Value) (string, error) {
	if len(template) == 0 {
		return "{}", nil
	}
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(template)), jsontext.NewEncoder(&out)
	for {
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return strings.TrimSpace(out.String()), nil
		case err == nil && token.Kind() == '"':
			err = v.fillString(encoder, token.String())
		case err == nil:
			err = encoder.WriteToken(token)
		}
		if err != nil {
			return "", err
		}
	}
}

// fillString writes a filled string. One that is only a placeholder takes its value's type.
func (v *values) fillString(encoder *jsontext.Encoder, template string) error {
	if match := placeholder.FindStringSubmatch(template); match != nil && match[0] == template {
		value, err := v.lookup(match)
		if err != nil {
			return err
		}
		return encoder.WriteValue(value)
	}
	text, err := v.fillText(template)
	if err != nil {
		return err
	}
	return encoder.WriteToken(jsontext.String(text))
}
