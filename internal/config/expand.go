package config

import (
	"regexp"
	"strings"
)

// reference matches the escape "$${", ${NAME} and ${NAME:-default}. A default may hold one level of braces.
var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)(:-(?:[^{}]|\{[^{}]*\})*)?\}`)

// expansion is a scalar with its variables filled in.
type expansion struct {
	text string
	// variables lists what was filled in. One that is unset stays in text as it was written.
	variables []variable
}

type variable struct {
	name, value string
	unset       bool
}

// expand fills in text's variables. Their values are never looked into.
func expand(text string, lookup func(string) (string, bool)) expansion {
	if !strings.Contains(text, "${") {
		return expansion{text: text}
	}
	var variables []variable
	text = reference.ReplaceAllStringFunc(text, func(written string) string {
		if written == "$${" {
			return "${"
		}
		name, fallback, hasDefault := strings.Cut(written[len("${"):len(written)-len("}")], ":-")
		value, set := lookup(name)
		if value == "" && hasDefault {
			inner := expand(fallback, lookup)
			value, set, variables = inner.text, true, append(variables, inner.variables...)
		}
		variables = append(variables, variable{name: name, value: value, unset: !set})
		if !set {
			return written
		}
		return value
	})
	return expansion{text, variables}
}

// noVariables is an empty environment.
func noVariables(string) (string, bool) { return "", false }
