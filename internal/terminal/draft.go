package terminal

import (
	"slices"
	"unicode"
)

// draft is a text that is being typed, with its cursor.
type draft struct {
	text []rune
	at   int
}

func draftOf(text string) draft {
	runes := []rune(text)
	return draft{runes, len(runes)}
}

// edit applies a key that moves the cursor along the text, or changes that.
func (d *draft) edit(k key) {
	switch k.action {
	case insert:
		added := []rune(k.text)
		d.text, d.at = slices.Insert(d.text, d.at, added...), d.at+len(added)
	case left, right, wordLeft, wordRight, lineStart, lineEnd:
		d.at = d.target(k.action)
	case eraseLeft:
		d.eraseTo(d.target(left))
	case eraseRight, endOfInput:
		d.eraseTo(d.target(right))
	case eraseWord:
		d.eraseTo(d.target(wordLeft))
	case eraseToStart:
		d.eraseTo(d.target(lineStart))
	case eraseToEnd:
		d.eraseTo(d.target(lineEnd))
	}
}

// target returns where a motion takes the cursor.
func (d *draft) target(motion action) int {
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	inLine := func(r rune) bool { return r != '\n' }
	joins := func(r rune) bool { return RuneWidth(r) == 0 } // an accent goes with its letter
	switch motion {
	case left:
		return max(d.back(d.at, joins)-1, 0)
	case right:
		return d.forth(min(d.at+1, len(d.text)), joins)
	case wordLeft:
		return d.back(d.back(d.at, unicode.IsSpace), inWord)
	case wordRight:
		return d.forth(d.forth(d.at, unicode.IsSpace), inWord)
	case lineStart:
		return d.back(d.at, inLine)
	}
	return d.forth(d.at, inLine)
}

func (d *draft) back(at int, over func(rune) bool) int {
	for at > 0 && over(d.text[at-1]) {
		at--
	}
	return at
}

func (d *draft) forth(at int, over func(rune) bool) int {
	for at < len(d.text) && over(d.text[at]) {
		at++
	}
	return at
}

func (d *draft) eraseTo(other int) {
	from, to := min(d.at, other), max(d.at, other)
	d.text, d.at = slices.Delete(d.text, from, to), from
}

// changeLine moves to the end of the line above or the start of that below, and reports whether there is one.
func (d *draft) changeLine(direction action) bool {
	to := d.target(lineEnd) + 1
	if direction == up {
		to = d.target(lineStart) - 1
	}
	if to < 0 || to > len(d.text) {
		return false
	}
	d.at = to
	return true
}

// layout wraps the draft after a prompt, and returns its rows and the cursor's place. No row reaches the last column.
func (d *draft) layout(prompt string, columns int) (rows []string, row, column int) {
	const indent = "  "
	line, used := []rune(prompt), Width(prompt)
	for i, r := range append(slices.Clip(d.text), '\n') {
		shown := r
		if unicode.IsSpace(r) {
			shown = ' '
		} else if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) { // from a paste, or from an old message
			shown = unicode.ReplacementChar
		}
		if r != '\n' && used+RuneWidth(shown) >= columns {
			rows, line, used = append(rows, string(line)), []rune(indent), len(indent)
		}
		if i == d.at {
			row, column = len(rows), used
		}
		if r == '\n' {
			rows, line, used = append(rows, string(line)), []rune(indent), len(indent)
		} else {
			line, used = append(line, shown), used+RuneWidth(shown)
		}
	}
	return rows, row, column
}
