package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
)

// Live writes a turn as it happens: the model's text to Out, and everything else to Progress.
type Live struct {
	Out, Progress io.Writer
	// Err is the first failure to write text to a file or a pipe.
	Err error

	// prose, if set, writes to Out.
	prose *prose
	// shown is what Out has of the open response, and at is how much of that the current attempt has repeated.
	shown strings.Builder
	at    int
	// midLine says that Out's last line is not ended.
	midLine  bool
	thinking bool
	tools    map[uint64]string
	// aside is the latest model request that was a plugin's question. Its answer is not the reply.
	aside uint64
}

// NewLive returns a Live that renders the text as Markdown, if out is a terminal.
func NewLive(out, progress io.Writer) *Live {
	l := &Live{Out: out, Progress: progress}
	if terminal.Draws(out) {
		l.prose = newProse(out)
	}
	return l
}

// Text writes a piece of the open response.
func (l *Live) Text(text string) {
	// Output cannot be taken back. A new attempt is silent for as long as it repeats the old one.
	if ahead := l.shown.String()[l.at:]; strings.HasPrefix(ahead, text) {
		l.at += len(text)
		return
	} else if rest, ok := strings.CutPrefix(text, ahead); ok {
		text = rest
	} else {
		text = l.shown.String()[:l.at] + text
		l.startOver()
	}
	l.shown.WriteString(text)
	if l.at = l.shown.Len(); l.prose != nil {
		l.prose.add(Inert(text))
		return
	}
	l.midLine = !strings.HasSuffix(text, "\n")
	_, err := fmt.Fprint(l.Out, Inert(text))
	l.Err = cmp.Or(l.Err, err)
}

// Thinking notes that the model is reasoning.
func (l *Live) Thinking() {
	if !l.thinking && l.shown.Len() == 0 {
		l.thinking = true
		l.note("· thinking")
	}
}

// Retract says that the open response starts again.
func (l *Live) Retract() { l.at = 0 }

func (l *Live) startOver() {
	l.End()
	l.note("! the text above is void; the model's new attempt follows")
}

// End ends the line in progress.
func (l *Live) End() {
	if l.prose != nil {
		l.prose.end()
	} else if l.midLine {
		fmt.Fprintln(l.Out)
	}
	l.shown.Reset()
	l.at, l.midLine = 0, false
}

// Recall learns from an event without writing it, so that later ones can be understood.
func (l *Live) Recall(e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.ToolCall:
		if l.tools == nil {
			l.tools = map[uint64]string{}
		}
		l.tools[e.Seq] = Line(p.Name, 64)
	case *events.ToolResult:
		delete(l.tools, e.Cause)
	case *events.ModelRequest:
		if p.Question != nil {
			l.aside = e.Seq
		}
	}
}

// Event writes what a person watching should know of an event.
func (l *Live) Event(e *events.Event) {
	short := func(text string) string { return Line(text, 80) }
	defer l.Recall(e)
	switch p := e.Payload.(type) {
	case *events.ModelRequest:
		if p.Question != nil {
			l.note("· %s asks %s", Line(asker(p.Consult), 100), short(p.Model))
		}
	case *events.ModelPartial:
		if strings.HasPrefix(p.Text, l.shown.String()) {
			l.Text(p.Text[l.at:])
		}
	case *events.ModelResponse:
		if l.aside != 0 && e.Cause == l.aside {
			break
		}
		if !strings.HasPrefix(p.Text, l.shown.String()) {
			l.startOver()
		}
		l.Text(p.Text[l.at:])
		l.End()
		l.thinking = false
	case *events.ModelError:
		l.End()
	case *events.AttemptFailed:
		l.note("! attempt %d failed: %s", p.Attempt, Line(p.Error.Message, 200))
	case *events.Retry:
		l.note("· trying again in %s", p.At.Sub(e.Time).Round(100*time.Millisecond))
	case *events.ToolCall:
		l.note("→ %s %s%s", Line(p.Name, 64), Line(p.Arguments, 200), when(p.Child != "", " (session "+p.Child+")"))
	case *events.ToolResult:
		verdict := Verdict(e, p)
		l.note("← %s", strings.TrimSpace(l.tools[e.Cause]+when(verdict != VerdictOK, " ("+verdict+")")+" "+withImages(Line(p.Content, 200), p.Images)))
	case *events.ToolSettled:
		l.note("· call %d turns out to have %s", e.Cause, Settlement(p))
	case *events.HookDecision:
		// What only prepares a request happens at every turn, and a hold is announced by itself.
		if p.Compact != nil || p.Model != "" || p.Stop != "" || p.Arguments != "" || p.Point == events.PointReply && p.Note != "" {
			l.note("· %s", Line(p.Hook+": "+advice(&p.Advice, short), 300))
		}
	case *events.Step:
		if p.Agent != "" || p.Model != "" || p.Note != "" {
			l.note("· %s", Line(step(&events.Step{Action: p.Action, Agent: p.Agent, Model: p.Model, Note: p.Note}, short), 300))
		}
	case *events.Steer:
		l.note("· message %d joins the turn", e.Cause)
	}
}

// note writes a line of progress. One that starts with ! is a warning.
func (l *Live) note(format string, args ...any) {
	style := terminal.Faint
	if format[0] == '!' {
		style = terminal.Yellow
	}
	line := Paint(l.Progress, style, fmt.Sprintf(format, args...))
	if l.prose != nil && terminal.Is(l.Progress) {
		l.prose.above(func() { fmt.Fprintln(l.Progress, line) })
	} else {
		fmt.Fprintln(l.Progress, when(l.midLine, "\n")+line)
	}
}
