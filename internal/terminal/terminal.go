// Package terminal draws on a terminal: colour, a region that can be redrawn, and a line editor.
// It trusts the text that it is given, so callers make that inert first.
package terminal

import (
	"bufio"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// Buffer is a buffered writer that is still known to lead to a terminal, if it does.
type Buffer struct {
	*bufio.Writer
	to io.Writer
}

// NewBuffer returns a buffer in front of w.
func NewBuffer(w io.Writer) *Buffer { return &Buffer{bufio.NewWriterSize(w, 1<<16), w} }

// descriptor returns that of the file behind w, or -1.
func descriptor(w io.Writer) int {
	switch w := w.(type) {
	case *Buffer:
		return descriptor(w.to)
	case *os.File:
		return int(w.Fd())
	}
	return -1
}

// Is reports whether w is a terminal.
func Is(w io.Writer) bool { return term.IsTerminal(descriptor(w)) }

// Draws reports whether w is a terminal that can move its cursor.
func Draws(w io.Writer) bool { return os.Getenv("TERM") != "dumb" && Is(w) }

// Size returns the columns and rows of a terminal, or the classic ones if it does not say.
func Size(w io.Writer) (columns, rows int) {
	if columns, rows, err := term.GetSize(descriptor(w)); err == nil && columns > 1 && rows > 1 {
		return columns, rows
	}
	return 80, 24
}

// Style is the parameters of an SGR sequence.
type Style string

// The styles. The colours are the terminal's own, so they suit a light and a dark one.
const (
	Plain     Style = ""
	Bold      Style = "1"
	Faint     Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Blue      Style = "34"
	Magenta   Style = "35"
	Cyan      Style = "36"
)

// And returns both styles together.
func (s Style) And(other Style) Style {
	if s == Plain || other == Plain {
		return s + other
	}
	return s + ";" + other
}

// Colour says whether text may be styled.
type Colour bool

// ColourOf is true for a terminal, unless NO_COLOR is set.
func ColourOf(w io.Writer) Colour { return Colour(os.Getenv("NO_COLOR") == "" && Draws(w)) }

// Paint returns text in a style.
func (c Colour) Paint(style Style, text string) string {
	if !c || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// RuneWidth returns the columns that a character takes.
func RuneWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Width returns the columns that one line takes. It may be painted.
func Width(line string) (columns int) {
	for _, r := range unpainted(line) {
		columns += RuneWidth(r)
	}
	return columns
}

func unpainted(line string) string {
	var plain strings.Builder
	for {
		text, styled, found := strings.Cut(line, "\x1b[")
		if !found {
			return plain.String() + line
		}
		plain.WriteString(text)
		_, line, _ = strings.Cut(styled, "m")
	}
}
