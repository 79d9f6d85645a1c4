package rerank

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
)

// findList returns where the passages are, so that the text around them can stay as it is. The range is empty if there are none.
func findList(content, name string) (start, end int) {
	dec := jsontext.NewDecoder(strings.NewReader(content))
	switch token, _ := dec.ReadToken(); {
	case token.Kind() == '[':
		return 0, len(content)
	case token.Kind() != '{':
		return 0, 0
	}
	for key, _ := dec.ReadToken(); key.Kind() == '"'; key, _ = dec.ReadToken() {
		wanted := name == "" || key.String() == name
		value, err := dec.ReadValue()
		if err != nil {
			break
		}
		if end = int(dec.InputOffset()); wanted && value.Kind() == '[' {
			return end - len(value), end
		}
	}
	return 0, 0
}

// member returns an object's member, or nil.
func member(object jsontext.Value, name string) jsontext.Value {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil {
		return nil
	}
	return members[name]
}

// textOf returns all the strings in a value, without the names of members.
func textOf(value jsontext.Value) string {
	var texts []string
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		if within, count := dec.StackIndex(dec.StackDepth()); token.Kind() == '"' && (within != '{' || count%2 == 0) {
			texts = append(texts, token.String())
		}
	}
	return strings.Join(texts, " ")
}
