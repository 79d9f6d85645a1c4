package config

import (
	"encoding/json/jsontext"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// These follow YAML 1.2's core schema. The library's own reading rounds numbers, and takes 010 for 8.
var (
	decimalNumber = regexp.MustCompile(`^([-+]?)(?:0*([0-9]+)(?:\.([0-9]*))?|\.([0-9]+))([eE][-+]?[0-9]+)?$`)
	radixNumber   = regexp.MustCompile(`^0(?:x[0-9a-fA-F]{1,16}|o[0-7]{1,22})$`)
	// codeLike matches what is more often a postcode or a phone number than a quantity.
	codeLike = regexp.MustCompile(`^(?:\+|0[0-9])`)
)

func allows(s *shape, jsonType string) bool {
	return untyped(s) || s.Type == jsonType || slices.Contains(s.Types, jsonType)
}

func untyped(s *shape) bool { return s == nil || s.Type == "" && len(s.Types) == 0 }

// scalarJSON reads text as a type that s allows, or returns nil. Only bare text can be anything but a string.
func scalarJSON(text string, bare bool, s *shape) jsontext.Value {
	if bare && allows(s, "boolean") {
		switch text {
		case "true", "True", "TRUE", "false", "False", "FALSE":
			return jsontext.Value(strings.ToLower(text))
		}
	}
	if bare && (allows(s, "number") || allows(s, "integer")) && (!allows(s, "string") || !codeLike.MatchString(text)) {
		number := numberJSON(text)
		if number != "" && (allows(s, "number") || !strings.ContainsAny(number, ".eE")) {
			return jsontext.Value(number)
		}
	}
	if allows(s, "string") {
		return quote(text)
	}
	return nil
}

// numberJSON respells a YAML number as JSON, digit for digit, or returns "".
func numberJSON(text string) string {
	if radixNumber.MatchString(text) {
		value, _ := new(big.Int).SetString(text, 0)
		return value.String()
	}
	parts := decimalNumber.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	sign, whole, fraction, exponent := strings.TrimPrefix(parts[1], "+"), parts[2], parts[3]+parts[4], parts[5]
	if whole == "" {
		whole = "0"
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + whole + fraction + exponent
}

// quote makes a JSON string. Files and variables are checked to be UTF-8, so it cannot fail.
func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

var typeNames = map[string]string{
	"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number",
	"array": "a list", "object": "a mapping",
}

// wanted says in words what s allows.
func wanted(s *shape) string {
	var names []string
	for _, jsonType := range append([]string{s.Type}, s.Types...) {
		if name, ok := typeNames[jsonType]; ok {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}
