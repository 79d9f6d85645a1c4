// Package suggest finds the valid name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest returns the valid name that is closest to name, the first of equals, or "" if none is close.
func Nearest(name string, valid []string) string {
	typed := []rune(strings.ToLower(name))
	nearest, limit := "", max(1, (len(typed)+1)/3)
	for _, candidate := range valid {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) > limit {
			continue
		}
		if d := distance(typed, meant); d <= limit && d < max(len(typed), len(meant)) {
			nearest, limit = candidate, d-1
		}
	}
	return nearest
}

// Hint is the end of a message about an unknown name: the nearest valid one, or else a short list of all.
func Hint(name string, valid []string) string {
	if nearest := Nearest(name, valid); nearest != "" {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	if len(valid) == 0 || len(valid) > 24 {
		return ""
	}
	return " (known: " + strings.Join(valid, ", ") + ")"
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			if a[i] == b[j] {
				row[j+1] = previous[j]
				continue
			}
			row[j+1] = 1 + min(previous[j], previous[j+1], row[j])
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], 1+older[j-1])
			}
		}
	}
	return row[len(b)]
}
