package terminal

import (
	"fmt"
	"io"
	"strings"
)

// Area is the last lines of a terminal, for as long as they may change. Lines may be painted, and hold no other control.
type Area struct {
	Out io.Writer

	lines []string
	// raised is how many rows the cursor is above the last, and moved that it is not at the end of that.
	raised int
	moved  bool
}

// Show replaces the area's lines. What has scrolled away could not be changed again, so it shows only as many as fit, the last ones.
func (a *Area) Show(lines []string) {
	columns, room := Size(a.Out)
	first := len(lines)
	for ; first > 0; first-- {
		if room -= rowsOf(lines[first-1], columns); room < 1 {
			break
		}
	}
	a.draw(lines[first:], "")
}

// Keep replaces the area's lines for good. The area goes on below them.
func (a *Area) Keep(lines []string) {
	if len(lines) > 0 {
		a.draw(lines, "\r\n")
	} else {
		a.draw(nil, "")
	}
	a.lines = nil
}

// Point puts the cursor at a column, some rows above the area's last.
func (a *Area) Point(rows, column int) {
	fmt.Fprint(a.Out, "\r", move(rows, 'A'), move(column, 'C'))
	a.raised, a.moved = rows, true
}

// draw writes only what differs, so text that merely grows needs no control sequence.
func (a *Area) draw(lines []string, end string) {
	same, last := 0, len(a.lines)-1
	for same < min(last, len(lines)-1) && a.lines[same] == lines[same] {
		same++
	}
	text := strings.Join(lines[same:], "\r\n")
	if last >= 0 {
		if rest, grows := strings.CutPrefix(text, a.lines[last]); grows && same == last && len(lines) > 0 && !a.moved {
			text = rest
		} else {
			columns, _ := Size(a.Out)
			rows := -1
			for _, line := range a.lines[same:] {
				rows += rowsOf(line, columns)
			}
			text = move(a.raised, 'B') + "\r" + move(rows, 'A') + "\x1b[J" + text
		}
	}
	fmt.Fprint(a.Out, text+end)
	a.lines, a.raised, a.moved = lines, 0, false
}

func move(steps int, direction byte) string {
	if steps <= 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", steps, direction)
}

// rowsOf returns the rows that a terminal wraps a line to.
func rowsOf(line string, columns int) int {
	rows, column := 1, 0
	for _, r := range unpainted(line) {
		if column += RuneWidth(r); column > columns {
			rows, column = rows+1, RuneWidth(r)
		}
	}
	return rows
}
