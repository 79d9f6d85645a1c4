// Package render writes sessions for people at a terminal.
package render

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reel/reel/internal/terminal"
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

// Table writes rows in aligned columns, the headings first. Each cell becomes one inert line.
func Table(w io.Writer, rows [][]string) error {
	const maxCell, maxLastCell = 128, 500 // the last pushes no other aside, and is where causes go
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], terminal.Width(Line(cell, maxCell)))
		}
	}
	out, colour := terminal.NewBuffer(w), terminal.ColourOf(w)
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			style := terminal.Bold
			if r > 0 {
				style = cellStyle(rows[0][min(i, len(rows[0])-1)], cell)
			}
			width := maxCell
			if i == len(widths)-1 {
				width = maxLastCell
			}
			line.WriteString(pad(colour.Paint(style, Line(cell, width)), widths[i]+2))
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
	return out.Flush()
}

// Verbatim writes JSON byte for byte, except to a terminal, where its control characters are escaped.
func Verbatim(w io.Writer, document []byte) (err error) {
	if terminal.Is(w) {
		document = []byte(Inert(InertJSON(string(document))))
	}
	_, err = w.Write(document)
	return err
}

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
