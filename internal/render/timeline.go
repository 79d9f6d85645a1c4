package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Timeline writes one session, an event to a line. Messages are whole; tool payloads are shortened unless full is set.
func Timeline(w io.Writer, records []events.Record, full bool) {
	const indent = "\n                                       "
	for i := range records {
		e := &records[i].Event
		switch e.Payload.(type) {
		case *events.SessionStart:
			fmt.Fprintf(w, "session %s, started %s\n\n", e.SessionID, e.Time.Local().Format("2006-01-02 15:04:05 MST"))
		case *events.UserMessage:
			fmt.Fprintln(w)
		}
		text := strings.ReplaceAll(Inert(strings.TrimSpace(describe(e, full))), "\n", indent)
		fmt.Fprintf(w, "%5d %s  %-18s %s\n", e.Seq, e.Time.Local().Format("15:04:05.000"), Line(string(e.Type()), 64), text)
	}
}

func describe(e *events.Event, full bool) string {
	short := func(text string) string {
		if full {
			return text
		}
		return Line(text, 200)
	}
	switch p := e.Payload.(type) {
	case *events.SessionStart:
		return join("reel "+p.Extra.Reel, when(p.User != "", "user "+p.User))
	case *events.Agent:
		return join(fmt.Sprintf("%s: model %s (%s)", p.Name, p.Model.Plugin, p.Model.Use), Count(len(p.Tools), "tool")) + when(full, "\n"+p.System)
	case *events.UserMessage:
		return p.Content
	case *events.TurnStart:
		return fmt.Sprintf("turn %d, trace %s", p.Turn, e.TraceID)
	case *events.ModelRequest:
		return fmt.Sprintf("%s, step %d, %s", p.Model, p.Step, Count(p.Messages, "message"))
	case *events.ModelResponse:
		return "[" + join(string(p.Finish), took(p.Run), usage(p.Usage)) + "]" +
			when(p.Reasoning != "", "\n(thinking) "+short(p.Reasoning)) + when(p.Text != "", "\n"+p.Text)
	case *events.ModelError:
		return fmt.Sprintf("%s: %s", p.Error.Kind, p.Error.Message)
	case *events.AttemptFailed:
		return fmt.Sprintf("#%d attempt %d, %s: %s", e.Cause, p.Attempt, p.Error.Kind, short(p.Error.Message))
	case *events.Retry:
		return fmt.Sprintf("#%d attempt %d in %s", e.Cause, p.Attempt, p.At.Sub(e.Time).Round(time.Millisecond))
	case *events.ToolCall:
		return short(p.Name) + " " + short(p.Arguments)
	case *events.ApprovalRequested:
		return fmt.Sprintf("#%d %s", e.Cause, Hold(p.Reason))
	case *events.Approval:
		return join(fmt.Sprintf("#%d %s by %s", e.Cause, cmp.Or(when(p.Approved, "approved"), "denied"), e.Actor), p.Reason)
	case *events.ToolStarted:
		return fmt.Sprintf("#%d", e.Cause)
	case *events.ToolResult:
		return fmt.Sprintf("#%d [%s] %s", e.Cause, join(Verdict(p), took(p.Run)), short(p.Content))
	case *events.ToolSettled:
		return fmt.Sprintf("#%d %s, says %s. %s", e.Cause, cmp.Or(when(p.Failed, "failed"), "succeeded"), e.Actor, short(p.Content))
	case *events.Note:
		return short(p.Content)
	case *events.Cancel:
		return "by " + e.Actor
	case *events.TurnEnd:
		return join(string(p.Status), usage(p.Usage), p.Error)
	case *events.Custom:
		return short(string(p.Data))
	}
	return ""
}

// Verdict names how a call ended.
func Verdict(result *events.ToolResult) string {
	return cmp.Or(when(result.Unknown, "unknown outcome"), when(result.IsError, "error"), "ok")
}

// Hold says why a call waits.
func Hold(reason events.HoldReason) string {
	if reason == events.HoldUnknown {
		return "waits, because an earlier call of this tool has an unknown outcome"
	}
	return "waits for approval"
}

func took(run events.Run) string {
	return when(!run.StartedAt.IsZero(), run.EndedAt.Sub(run.StartedAt).Round(100*time.Microsecond).String())
}

func usage(u events.Usage) string {
	return when(u != events.Usage{}, fmt.Sprintf("%d tokens in%s, %d out", u.Input, when(u.Cached > 0, fmt.Sprintf(" (%d cached)", u.Cached)), u.Output))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// join lists the parts that are not empty.
func join(parts ...string) (list string) {
	for _, part := range parts {
		list += when(list != "" && part != "", ", ") + part
	}
	return list
}
