package render

import (
	"io"
	"strings"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
)

// Paint returns inert text in a style, if w is a terminal that takes colour.
func Paint(w io.Writer, style terminal.Style, text string) string {
	return terminal.ColourOf(w).Paint(style, text)
}

var stateStyles = map[string]terminal.Style{
	string(events.Completed): terminal.Green, "ready": terminal.Green,
	string(events.Running): terminal.Cyan, string(events.Waiting): terminal.Yellow,
	string(events.Failed): terminal.Red, string(events.Cancelled): terminal.Faint, string(events.Erased): terminal.Faint,
}

// cellStyle returns the style of a table's cell, by its column's heading.
func cellStyle(heading, cell string) terminal.Style {
	if heading != "STATUS" && heading != "STATE" {
		return terminal.Plain
	}
	state, _, _ := strings.Cut(cell, " ")
	return stateStyles[state]
}

// eventStyle tells apart the user, the model, the tools and what went wrong. Bookkeeping is faint.
func eventStyle(e *events.Event) terminal.Style {
	switch p := e.Payload.(type) {
	case *events.UserMessage:
		return terminal.Bold
	case *events.ModelResponse:
		return terminal.Magenta
	case *events.ToolCall:
		return terminal.Cyan
	case *events.ToolResult:
		if session.NotRun(e) {
			return terminal.Yellow
		}
		if p.IsError {
			return terminal.Red
		}
		return terminal.Cyan
	case *events.ApprovalRequested, *events.Approval, *events.ToolSettled, *events.Cancel:
		return terminal.Yellow
	case *events.ModelError, *events.AttemptFailed:
		return terminal.Red
	case *events.TurnEnd:
		return stateStyles[string(p.Status)]
	}
	return terminal.Faint
}

// eventType returns an event's type as a column.
func eventType(colour terminal.Colour, e *events.Event) string {
	return pad(colour.Paint(eventStyle(e), Line(string(e.Type()), 64)), 18)
}

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(columns-terminal.Width(text), 0))
}
