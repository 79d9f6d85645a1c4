package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Live writes a turn as it happens: the model's text to Out, and everything else to Progress.
type Live struct {
	Out, Progress io.Writer

	// shown is what Out has of the open response, and at is how much of that the current attempt has repeated.
	shown strings.Builder
	at    int
	// midLine says that Out's last line is not ended.
	midLine  bool
	thinking bool
	tools    map[uint64]string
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
	l.at, l.midLine = l.shown.Len(), !strings.HasSuffix(text, "\n")
	fmt.Fprint(l.Out, Inert(text))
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
	if l.midLine {
		fmt.Fprintln(l.Out)
	}
	l.shown.Reset()
	l.at, l.midLine = 0, false
}

// Recall learns from an event without writing it, so that a later result can name its tool.
func (l *Live) Recall(e *events.Event) {
	if call, ok := e.Payload.(*events.ToolCall); ok {
		if l.tools == nil {
			l.tools = map[uint64]string{}
		}
		l.tools[e.Seq] = Line(call.Name, 64)
	}
}

// Event writes what a person watching should know of an event.
func (l *Live) Event(e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.ModelResponse:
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
		l.Recall(e)
		l.note("→ %s %s", l.tools[e.Seq], Line(p.Arguments, 200))
	case *events.ToolResult:
		l.note("← %s", strings.TrimSpace(l.tools[e.Cause]+when(p.IsError, " ("+Verdict(p)+")")+" "+Line(p.Content, 200)))
		delete(l.tools, e.Cause)
	}
}

func (l *Live) note(format string, args ...any) {
	fmt.Fprintf(l.Progress, when(l.midLine, "\n")+format+"\n", args...)
}
