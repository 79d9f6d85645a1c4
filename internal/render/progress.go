package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reel/reel/internal/terminal"
)

// Progress counts long work: with a bar on a terminal, and elsewhere with a line now and then. Quick work shows nothing.
type Progress struct {
	area           terminal.Area
	draws          bool
	noun           string
	done, total    int
	started, shown time.Time
}

// NewProgress starts to count. A total of 0 is one that is not known.
func NewProgress(w io.Writer, total int, noun string) *Progress {
	now := time.Now()
	return &Progress{area: terminal.Area{Out: w}, draws: terminal.Draws(w), noun: noun, total: total, started: now, shown: now}
}

// Add counts n more as done.
func (p *Progress) Add(n int) {
	p.done += n
	switch waited := time.Since(p.shown); {
	case p.draws && waited > 200*time.Millisecond:
		columns, _ := terminal.Size(p.area.Out)
		p.area.Show([]string{p.bar(columns, time.Since(p.started))})
	case waited > 2*time.Second:
		fmt.Fprintln(p.area.Out, p.count())
	default:
		return
	}
	p.shown = time.Now()
}

func (p *Progress) count() string {
	if p.total == 0 {
		return Count(p.done, p.noun) + " so far"
	}
	return fmt.Sprintf("%d of %s", p.done, Count(p.total, p.noun))
}

func (p *Progress) bar(columns int, elapsed time.Duration) string {
	if p.total == 0 || p.done == 0 {
		return p.count()
	}
	share := min(float64(p.done)/float64(p.total), 1)
	width := min(max(columns-50, 0), 30)
	filled, left := int(share*float64(width)), time.Duration(float64(elapsed)*(1-share)/share)
	colour := terminal.ColourOf(p.area.Out)
	return fmt.Sprintf("%s%s %3.0f%%  %s, %s left", colour.Paint(terminal.Cyan, strings.Repeat("█", filled)),
		colour.Paint(terminal.Faint, strings.Repeat("░", width-filled)), 100*share, p.count(), left.Round(time.Second))
}

// Close takes the bar off the terminal, so that something else can be written. The next Add may bring it back.
func (p *Progress) Close() { p.area.Keep(nil) }
