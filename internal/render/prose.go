package render

import (
	"bytes"
	"io"
	"time"

	"github.com/reel/reel/internal/terminal"
)

// maxColumns keeps lines readable on a wide terminal.
const maxColumns = 120

// prose renders Markdown on a terminal as it arrives. It redraws the last block, until another begins.
type prose struct {
	area   terminal.Area
	colour terminal.Colour
	// open is the text of the blocks that may still change.
	open []byte
	// follows says that there are blocks above, and plain that one was too long, so the rest is written as it is.
	follows, plain bool
	// rested is when the last drawing has been paid for, so that fast text never waits for its pictures.
	rested time.Time
}

func newProse(out io.Writer) *prose {
	return &prose{area: terminal.Area{Out: out}, colour: terminal.ColourOf(out)}
}

// add takes inert text.
func (p *prose) add(text string) {
	for text != "" && !p.plain {
		room := min(len(text), maxBlock-len(p.open))
		if p.open, text = append(p.open, text[:room]...), text[room:]; len(p.open) == maxBlock {
			p.settle()
			p.plain = len(p.open) > maxBlock/2
		}
	}
	if p.plain {
		p.area.Keep(nil)
		_, _ = io.WriteString(p.area.Out, when(p.follows, "\n")+string(p.open)+text)
		p.open, p.follows = nil, false
	} else if start := time.Now(); start.After(p.rested) {
		p.settle()
		p.area.Show(p.lines(p.open))
		if took := time.Since(start); took > time.Millisecond {
			p.rested = time.Now().Add(4 * took)
		}
	}
}

// settle writes for good the blocks that are complete.
func (p *prose) settle() {
	if at := lastBlockAt(p.open); at > 0 {
		p.area.Keep(p.lines(p.open[:at]))
		p.open, p.follows = bytes.Clone(p.open[at:]), true
	}
}

func (p *prose) lines(source []byte) []string {
	columns, _ := terminal.Size(p.area.Out)
	lines := markdownLines(source, min(columns-1, maxColumns), p.colour)
	if p.follows && len(lines) > 0 {
		return append([]string{""}, lines...)
	}
	return lines
}

// above lets something else write whole lines to the terminal, and draws the open text again below them.
func (p *prose) above(write func()) {
	p.area.Keep(nil)
	if p.plain {
		_, _ = io.WriteString(p.area.Out, "\n")
	}
	write()
	p.area.Show(p.lines(p.open))
}

// end finishes the text and its line. What is added next is a new text.
func (p *prose) end() {
	if p.plain {
		_, _ = io.WriteString(p.area.Out, "\n")
	}
	p.area.Keep(p.lines(p.open))
	p.open, p.follows, p.plain = nil, false, false
}
