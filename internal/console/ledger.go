package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// ledgerRows is how many events the ledger and the timeline show at once.
const ledgerRows = 200

// window returns the first and last seq of the ledger's page that holds a seq.
func (s *story) window(seq uint64) (first, last uint64) {
	first = (seq-1)/ledgerRows*ledgerRows + 1
	return first, min(first+ledgerRows-1, s.last())
}

// tone is the class that colours an event: its lane, or what went wrong.
func tone(e *events.Record) string {
	switch p := e.Payload.(type) {
	case *events.UserMessage, *events.Approval, *events.Feedback, *events.Cancel, *events.Note, *events.Fork:
		return "input"
	case *events.ModelRequest, *events.ModelResponse, *events.ModelPartial:
		return "model"
	case *events.ToolResult:
		return resultTone(e, p.IsError)
	case *events.CapabilityResult:
		return resultTone(e, p.IsError)
	case *events.ToolCall, *events.ToolSettled, *events.CapabilityCall:
		return "tool"
	case *events.ApprovalRequested, *events.Retry:
		return "warn"
	case *events.AttemptFailed:
		return "bad"
	case *events.ModelError:
		if p.Error.Kind != events.KindCancelled {
			return "bad"
		}
	case *events.TurnEnd:
		if p.Status == events.Failed {
			return "bad"
		}
	}
	return "plain"
}

// said returns what a person, model or tool wrote in an event, if it is of a type that holds such words.
func said(e *events.Record) (text string, ok bool) {
	switch p := e.Payload.(type) {
	case *events.UserMessage:
		return p.Content, true
	case *events.ModelResponse:
		return p.Text, true
	case *events.ModelPartial:
		return p.Text, true
	case *events.ToolCall:
		return p.Arguments, true
	case *events.ToolResult:
		return p.Content, true
	}
	return "", false
}

func resultTone(e *events.Record, failed bool) string {
	switch {
	case session.NotRun(&e.Event):
		return "warn"
	case failed:
		return "bad"
	}
	return "tool"
}

// brought returns the messages in an event that took place before the session, as its caller tells them.
func brought(e *events.Record) []events.Message {
	switch p := e.Payload.(type) {
	case *events.SessionStart:
		if p.Prior != nil {
			return p.Prior.Messages
		}
	case *events.UserMessage:
		return p.Steps
	}
	return nil
}

// findable returns all that an event adds to the conversation.
func findable(e *events.Record) string {
	text, _ := said(e)
	texts := []string{text}
	if start, ok := e.Payload.(*events.SessionStart); ok && start.Prior != nil {
		texts = append(texts, start.Prior.System)
	} else if note, ok := e.Payload.(*events.Note); ok {
		texts = append(texts, note.Content)
	}
	for _, m := range brought(e) {
		texts = append(texts, m.Content)
		for _, call := range m.Calls {
			texts = append(texts, call.Arguments)
		}
	}
	return strings.Join(texts, "\n")
}

// toolName returns the tool that a call or result is of, or "".
func (s *story) toolName(e *events.Record) string {
	if call, ok := e.Payload.(*events.ToolCall); ok {
		return render.Line(call.Name, 64)
	}
	if call := s.cause[*events.ToolCall](e); call != nil && closes(e) {
		return render.Line(call.Name, 64)
	}
	return ""
}

// gist is an event's line in the ledger. It is quiet if it is the runtime's words and not somebody's own.
func gist(e *events.Record) (text string, quiet bool) {
	if text, _ := said(e); text != "" {
		return render.Line(text, 200), false
	}
	switch p := e.Payload.(type) {
	case *events.TurnStart:
		return fmt.Sprintf("Turn %d, %s", p.Turn, render.Line(p.Agent, 64)), true
	case *events.Agent:
		outline, _, _ := strings.Cut(render.Describe(&e.Event), "\n")
		return render.Line(outline, 200), true
	case *events.ToolStarted:
		return fmt.Sprintf("a worker has claimed call #%d", e.Cause), true
	case *events.ToolResult:
		return cmp.Or(strings.Repeat("[image] ", len(p.Images)), "no content"), true
	case *events.ModelResponse:
		if len(p.Calls) > 0 {
			var names []string
			for _, call := range p.Calls {
				names = append(names, call.Name)
			}
			return render.Line("calls "+strings.Join(names, ", "), 200), true
		}
	}
	return render.Line(render.Describe(&e.Event), 200), true
}

// find returns the seqs of the events whose text has all of the words.
func (s *story) find(query string) (seqs []uint64) {
	wanted := strings.Fields(strings.ToLower(strings.ReplaceAll(query, `"`, " ")))
	for i := 0; i < len(s.records) && len(wanted) > 0; i++ {
		text := strings.ToLower(findable(&s.records[i]))
		if !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) }) {
			seqs = append(seqs, s.records[i].Seq)
		}
	}
	return seqs
}
