// Package render writes sessions for people at a terminal.
package render

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"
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
		case commands(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// commands reports whether a character past the ASCII controls acts on a terminal: DEL, a C1 control or a bidi override.
func commands(r rune) bool {
	return r >= '\x7f' && r <= '\u009f' || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// InertJSON escapes the control characters that JSON allows in a string. The document's value stays the same.
func InertJSON(document string) string {
	var out strings.Builder
	for {
		i := strings.IndexFunc(document, commands)
		if i < 0 {
			return out.String() + document
		}
		r, size := utf8.DecodeRuneInString(document[i:])
		fmt.Fprintf(&out, `%s\u%04x`, document[:i], r)
		document = document[i+size:]
	}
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
