package render

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/reel/reel/internal/terminal"
)

// Progress counts long work: with a bar on a terminal, and elsewhere with a line now and then. Quick work shows nothing.
type Progress struct {
	area        terminal.Area
	draws       bool
	noun        string
	done, total int
	// bytes and size measure the work in place of done and total, if only its size is known.
	bytes, size    int64
	started, shown time.Time
}

// NewProgress starts to count. A total of 0 is one that is not known.
func NewProgress(w io.Writer, total int, noun string) *Progress {
	now := time.Now()
	return &Progress{area: terminal.Area{Out: w}, draws: terminal.Draws(w), noun: noun, total: total, started: now, shown: now}
}

// NewFileProgress starts to count what files hold, and measures that by their size. A pipe or a folder has none.
func NewFileProgress(w io.Writer, paths []string, noun string) *Progress {
	p := NewProgress(w, 0, noun)
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" || err != nil || !info.Mode().IsRegular() {
			p.size = 0
			break
		}
		p.size += info.Size()
	}
	return p
}

// AddSized counts one more as done, which had that many bytes of the files.
func (p *Progress) AddSized(bytes int) {
	p.bytes += int64(bytes)
	p.Add(1)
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

// share is how much of the work is done, or 0 if that is not known.
func (p *Progress) share() float64 {
	switch {
	case p.size > 0:
		return float64(p.bytes) / float64(p.size)
	case p.total > 0:
		return float64(p.done) / float64(p.total)
	}
	return 0
}

func (p *Progress) bar(columns int, elapsed time.Duration) string {
	share := min(p.share(), 1)
	if share == 0 {
		return p.count()
	}
	width := min(max(columns-50, 0), 30)
	filled, left := int(share*float64(width)), time.Duration(float64(elapsed)*(1-share)/share)
	colour := terminal.ColourOf(p.area.Out)
	return fmt.Sprintf("%s%s %3.0f%%  %s, %s left", colour.Paint(terminal.Cyan, strings.Repeat("█", filled)),
		colour.Paint(terminal.Faint, strings.Repeat("░", width-filled)), 100*share, p.count(), left.Round(time.Second))
}

// Close takes the bar off the terminal, so that something else can be written. The next Add may bring it back.
func (p *Progress) Close() { p.area.Keep(nil) }
