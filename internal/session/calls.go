package session

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reel/reel/pkg/events"
)

// hasCalls reports whether the latest response has calls that are not yet open.
func (s *State) hasCalls() bool {
	return s.Turn.Response != nil && len(s.History.last().Calls) > 0
}

// openCalls logs the latest response's calls, then for each what judge returns: a result, a hold, or nil to run it.
func (t *transition) openCalls(judge func(*Call) events.Payload) {
	for _, call := range t.History.last().Calls {
		t.emit(t.Turn.Cause, &events.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	for _, call := range t.Turn.Calls {
		if verdict := judge(call); verdict != nil {
			t.emit(call.Seq, verdict)
		}
	}
}

// screen decides whether a new call may run.
func (t *transition) screen(call *Call) events.Payload {
	tool := t.Turn.tool(call.Name)
	if tool == nil {
		return errorResult(fmt.Sprintf("There is no tool %.100q. %s", call.Name, toolList(t.Turn.Agent)))
	}
	if err := t.checkArguments(tool, call.arguments()); err != nil {
		return errorResult(fmt.Sprintf("This call was not run, because %v. Correct it and call again.", err))
	}
	if guards := t.guards(call.Name); len(guards) > 0 {
		if result := settlementResult(guards); result != nil {
			return result
		}
		return &events.ApprovalRequested{Reason: events.HoldUnknown}
	}
	if tool.Approve {
		return &events.ApprovalRequested{Reason: events.HoldListed}
	}
	return nil
}

// arguments returns the call's arguments. Models write nothing at all for a tool that takes none.
func (c *Call) arguments() jsontext.Value {
	return jsontext.Value(cmp.Or(strings.TrimSpace(c.Arguments), "{}"))
}

func (m *Machine) checkArguments(tool *events.Tool, arguments jsontext.Value) error {
	if !arguments.IsValid() || arguments.Kind() != '{' {
		return fmt.Errorf("its arguments are not a valid JSON object%s: %.500s", faultAt(arguments), arguments)
	}
	if len(tool.Parameters) == 0 {
		return nil
	}
	schema, err := m.schema(tool)
	if err != nil {
		return fmt.Errorf("the tool's own schema is invalid (%w)", err)
	}
	if err := schema.Check(arguments); err != nil {
		return fmt.Errorf("its arguments do not fit the schema: %w", err)
	}
	return nil
}

// faultAt locates a syntax error. It leaves out the parser's words, which would tie replay to its version.
func faultAt(value jsontext.Value) string {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(value, new(jsontext.Value))); ok {
		return fmt.Sprintf(" (see byte %d)", syntax.ByteOffset)
	}
	return ""
}

// answerHeldCalls answers the calls that waited on an unknown outcome, once it is settled.
func (t *transition) answerHeldCalls() {
	if t.Turn == nil {
		return
	}
	for _, call := range t.Turn.Calls {
		if call.Held != events.HoldUnknown {
			continue
		}
		if result := settlementResult(t.guards(call.Name)); result != nil {
			t.emit(call.Seq, result)
		}
	}
}

func toolList(agent *events.Agent) string {
	if len(agent.Tools) == 0 {
		return "You have no tools."
	}
	names := make([]string, len(agent.Tools))
	for i, tool := range agent.Tools {
		names[i] = tool.Name
	}
	return "Your tools are: " + strings.Join(names, ", ") + "."
}

func errorResult(text string) *events.ToolResult {
	return &events.ToolResult{Content: text, IsError: true}
}

func deniedResult(reason string) *events.ToolResult {
	text := "This call was not run, because a person denied it."
	if reason != "" {
		text += " Their reason: " + reason
	}
	return errorResult(text)
}
