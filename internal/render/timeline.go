package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
)

// maxDescription is how many characters of an event a timeline shows.
const maxDescription = 10_000

// Timeline writes one session, an event to a line. Unless full is set, tool payloads are shortened, and very long messages are cut.
func Timeline(w io.Writer, records []events.Record, full bool) {
	const indent = "\n                                       "
	colour := terminal.ColourOf(w)
	for i := range records {
		e := &records[i].Event
		switch e.Payload.(type) {
		case *events.SessionStart:
			fmt.Fprintf(w, "session %s, started %s\n\n", e.SessionID, e.Time.Local().Format("2006-01-02 15:04:05 MST"))
		case *events.UserMessage:
			fmt.Fprintln(w)
		}
		description := strings.TrimSpace(describe(e, full))
		if start := fmt.Sprintf("%.*s", maxDescription, description); !full && len(start) < len(description) {
			description = fmt.Sprintf("%s… (%s, which --full shows)", start, Count(len(description)-len(start), "more byte"))
		}
		text := strings.ReplaceAll(Inert(description), "\n", indent)
		fmt.Fprintf(w, "%5d %s  %s %s\n", e.Seq, colour.Paint(terminal.Faint, e.Time.Local().Format("15:04:05.000")), eventType(colour, e), text)
	}
}

// Describe says what an event holds, in the words of a timeline. The text is not inert.
func Describe(e *events.Event) string { return describe(e, true) }

func describe(e *events.Event, full bool) string {
	short := func(text string) string {
		if full {
			return text
		}
		return Line(text, 200)
	}
	switch p := e.Payload.(type) {
	case *events.SessionStart:
		var parent string
		if p.Parent != nil {
			parent = fmt.Sprintf("child of %s #%d", p.Parent.SessionID, p.Parent.Seq)
		}
		return join("reel "+p.Extra.Reel, when(p.User != "", "user "+p.User), parent) + prior(p.Prior, short)
	case *events.Agent:
		// Every agent has shrink unless it opts out.
		hooks := len(slices.DeleteFunc(slices.Clone(p.Hooks), func(h events.Hook) bool { return h.Name == "shrink" }))
		return join(fmt.Sprintf("%s: model %s (%s)", p.Name, p.Model.Plugin, p.Model.Use), Count(len(p.Tools), "tool"),
			when(hooks > 0, Count(hooks, "hook")), when(p.Strategy.Use != "react", "strategy "+p.Strategy.Use)) + when(full, "\n"+p.System)
	case *events.UserMessage:
		return when(p.Mode != "", "("+string(p.Mode)+") ") + withImages(p.Content, p.Images) + brought(p.Steps, short)
	case *events.Steer:
		return fmt.Sprintf("#%d joins the turn", e.Cause)
	case *events.TurnStart:
		return fmt.Sprintf("turn %d, trace %s", p.Turn, e.TraceID)
	case *events.ModelRequest:
		if q := p.Question; q != nil {
			return fmt.Sprintf("%s, step %d, aside for %s: %s", p.Model, p.Step, asker(p.Consult), when(full && q.System != "", q.System+"\n")+short(q.Text))
		}
		return fmt.Sprintf("%s, step %d, %s", p.Model, p.Step, Count(p.Messages, "message"))
	case *events.ModelResponse:
		unrun := when(p.Finish == events.FinishLength && len(p.Calls) > 0, Count(len(p.Calls), "call")+" not run")
		return "[" + join(string(p.Finish), unrun, took(p.Run), usage(p.Usage)) + "]" +
			when(p.Reasoning != "", "\n(thinking) "+short(p.Reasoning)) + when(p.Text != "", "\n"+p.Text)
	case *events.ModelRebound:
		return fmt.Sprintf("%s goes on under other settings, by %s", p.Plugin, e.Actor)
	case *events.Fork:
		return fmt.Sprintf("from %s:%d, with %s%s", p.SessionID, p.Seq, Count(len(p.Answers), "recorded answer"), when(p.LiveTools, " and live tools"))
	case *events.ModelPartial:
		return p.Text
	case *events.ModelError:
		return fmt.Sprintf("%s: %s", p.Error.Kind, p.Error.Message)
	case *events.AttemptFailed:
		return fmt.Sprintf("#%d attempt %d, %s: %s", e.Cause, p.Attempt, p.Error.Kind, short(p.Error.Message))
	case *events.Retry:
		return fmt.Sprintf("#%d attempt %d in %s", e.Cause, p.Attempt, p.At.Sub(e.Time).Round(time.Millisecond))
	case *events.ToolCall:
		return short(p.Name) + " " + short(p.Arguments) + when(p.Child != "", "\nas the session "+p.Child)
	case *events.ApprovalRequested:
		text := fmt.Sprintf("#%d %s", e.Cause, hold(p.Reason, p.Detail, p.ExpiresAt))
		if p.Child != nil {
			text += ": " + short(p.Child.Tool) + " " + short(p.Child.Arguments)
		}
		return text
	case *events.Approval:
		return join(fmt.Sprintf("#%d %s by %s", e.Cause, cmp.Or(when(p.Approved, "approved"), "denied"), e.Actor), p.Reason)
	case *events.ToolStarted:
		return fmt.Sprintf("#%d", e.Cause)
	case *events.ToolResult:
		return result(e, p, short)
	case *events.CapabilityCall:
		return fmt.Sprintf("#%d %s %s", e.Cause, p.Kind, p.Plugin) + when(p.Point != "", " at "+string(p.Point)) + " " + short(p.Arguments)
	case *events.CapabilityResult:
		return result(e, (*events.ToolResult)(p), short)
	case *events.HookDecision:
		return fmt.Sprintf("#%d %s: %s", e.Cause, asker(p.Consult), advice(&p.Advice, short))
	case *events.Step:
		return step(p, short)
	case *events.Timer:
		return "a deadline has passed"
	case *events.Feedback:
		return fmt.Sprintf("#%d by %s: %s", e.Cause, e.Actor, feedback(p))
	case *events.ToolSettled:
		return fmt.Sprintf("#%d %s, says %s. %s", e.Cause, Settlement(p), Settler(e), short(p.Content))
	case *events.Note:
		return short(p.Content)
	case *events.Cancel:
		return "by " + e.Actor
	case *events.SessionErased:
		return fmt.Sprintf("session %s was erased on %s by %s", e.SessionID, e.Time.Local().Format("2006-01-02"), e.Actor)
	case *events.TurnEnd:
		return join(string(p.Status), usage(p.Usage), cost(p.Cost), p.Error)
	case *events.Custom:
		return short(string(p.Data))
	}
	return ""
}

func prior(p *events.Prior, short func(string) string) string {
	if p == nil {
		return ""
	}
	return when(p.System != "", "\n(system) "+short(p.System)) + brought(p.Messages, short)
}

// brought lists the messages that a caller brought along, each on a new line.
func brought(messages []events.Message, short func(string) string) string {
	var text strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&text, "\n(%s) %s", m.Role, withImages(short(m.Content), m.Images))
		for _, call := range m.Calls {
			fmt.Fprintf(&text, "→ %s %s ", short(call.Name), short(call.Arguments))
		}
	}
	return text.String()
}

func result(e *events.Event, r *events.ToolResult, short func(string) string) string {
	facts := join(Verdict(e, r), took(r.Run))
	if r.Child != nil {
		facts = join(facts, Count(r.Child.Spent.Steps, "step"), Count(int(r.Child.Spent.Tokens), "token"), cost(r.Child.Spent.Cost))
	}
	return fmt.Sprintf("#%d [%s] %s", e.Cause, facts, withImages(short(r.Content), r.Images))
}

// VerdictOK is the verdict on a call that ran and gave no error.
const VerdictOK = "ok"

// Verdict names how a call ended, given the event that holds its result.
func Verdict(e *events.Event, result *events.ToolResult) string {
	return cmp.Or(when(session.NotRun(e), "not run"), when(result.Unknown, "unknown outcome"), when(result.IsError, "error"), VerdictOK)
}

// Settlement names what a call of unknown outcome was settled as.
func Settlement(p *events.ToolSettled) string { return cmp.Or(when(p.Failed, "failed"), "succeeded") }

// Settler names who settled a call. Only a probe's finding is not an input.
func Settler(e *events.Event) string { return cmp.Or(when(e.Input, e.Actor), "the tool's probe") }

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
