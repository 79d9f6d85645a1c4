package render

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// Progress counts long work: in place on a terminal, and elsewhere with a line now and then. Quick work shows nothing.
type Progress struct {
	w           io.Writer
	noun        string
	done, total int
	terminal    bool
	shown       time.Time
	inPlace     bool
}

// NewProgress starts to count.
func NewProgress(w io.Writer, total int, noun string) *Progress {
	file, ok := w.(*os.File)
	return &Progress{w: w, noun: noun, total: total, terminal: ok && term.IsTerminal(int(file.Fd())), shown: time.Now()}
}

// Add counts n more as done.
func (p *Progress) Add(n int) {
	p.done += n
	switch waited := time.Since(p.shown); {
	case p.terminal && waited > 200*time.Millisecond:
		fmt.Fprintf(p.w, "\r%d of %s", p.done, Count(p.total, p.noun))
		p.shown, p.inPlace = time.Now(), true
	case waited > 2*time.Second:
		fmt.Fprintf(p.w, "%d of %s\n", p.done, Count(p.total, p.noun))
		p.shown = time.Now()
	}
}

// Close clears the count from a terminal.
func (p *Progress) Close() {
	if p.inPlace {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}
