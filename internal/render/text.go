// Package render writes sessions for people at a terminal.
package render

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Inert replaces control characters, but for newlines and tabs, with visible stand-ins,
// so that what a model, tool or user wrote cannot command the terminal.
func Inert(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069': // and bidi overrides
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line returns the start of a text as one inert line, of at most width characters and an ellipsis.
func Line(text string, width int) string {
	start := fmt.Sprintf("%.*s", width, text)
	line := Inert(strings.Join(strings.Fields(start), " "))
	if len(start) < len(text) {
		line += "…"
	}
	return line
}

// Table writes rows in aligned columns. Each cell becomes one inert line.
func Table(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell, 128)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
