package session

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/schema"
)

// hasCalls reports whether the latest response has calls that are not yet open.
func (s *State) hasCalls() bool {
	return s.Turn.Response != nil && len(s.History.last().Calls) > 0
}

// openCalls logs the latest response's calls, and then has each one judged.
func (t *transition) openCalls(judge func(*Call)) {
	cause := t.Turn.Cause
	for _, call := range t.History.last().Calls {
		opened := &events.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments}
		if tool := t.Turn.tool(call.Name); tool != nil && tool.Agent && (t.Forked == nil || t.Forked.LiveTools) {
			opened.Child = t.childID(t.Seq + 1)
		}
		t.emit(cause, opened)
	}
	for _, call := range t.Turn.Calls {
		judge(call)
	}
}

// declineCalls answers calls that will not run, since every call needs a result.
func (t *transition) declineCalls() {
	if t.hasCalls() {
		t.openCalls(func(call *Call) { t.close(call, errorResult(notRun+".")) })
		t.closeStep()
	}
}

// screen passes a new call on to the policies, if it is valid.
func (t *transition) screen(call *Call) {
	tool := t.Turn.tool(call.Name)
	if tool == nil {
		t.close(call, errorResult(fmt.Sprintf("There is no tool %.100q. %s", call.Name, toolList(t.Turn.Agent))))
	} else if err := checkArguments(tool, call.arguments()); err != nil {
		t.close(call, errorResult(fmt.Sprintf(notRun+", because %v. Correct it and call again.", err)))
	} else if tool.Agent && (t.room() < 1 || t.Turn.Agent.Member(tool.Plugin) == nil) {
		t.close(call, errorResult(notRun+", because agents may not be nested any deeper (max_depth). Do the task yourself."))
	} else {
		t.consultHooks(events.PointCall, call, 0)
	}
}

// release lets a call run that no policy has denied, unless it has to wait for a person.
func (t *transition) release(call *Call) {
	hold, expires := &events.ApprovalRequested{}, t.Turn.Agent.ApprovalTimeout
	guards := t.guards(call.Name)
	switch settlement := t.settlementResult(guards); {
	case settlement != nil:
		t.close(call, settlement)
		return
	case len(guards) > 0 || t.Start.Parent != nil && slices.Contains(t.Start.Parent.Guarded, call.Name):
		hold.Reason = events.HoldUnknown
	case call.Asked != nil:
		hold.Reason, hold.Detail, expires = events.HoldPolicy, cmp.Or(call.Asked.Reason, call.Asked.Hook), cmp.Or(call.Asked.Expires, expires)
	case t.Turn.tool(call.Name).Approve:
		hold.Reason = events.HoldListed
	default:
		return
	}
	if expires > 0 {
		hold.ExpiresAt = t.Now.Add(time.Duration(expires)).UTC()
	}
	t.emit(call.Seq, hold)
}

func (t *transition) expireApprovals() {
	for _, call := range t.Turn.Calls {
		if held := call.Held; held != nil && !held.ExpiresAt.IsZero() && !t.Now.Before(held.ExpiresAt) {
			t.close(call, errorResult(notRun+", because nobody approved it in time."))
		}
	}
}

// withhold keeps a result from the model if the turn ends before the hooks that process results have seen it.
func (t *transition) withhold(call *Call) {
	if hook := t.resultHook(); hook != nil {
		t.follow(events.Consult{Point: events.PointResult, Hook: hook.Name}, call, events.Advice{}, errors.New("the turn is ending"))
	}
}

// resultHook returns the first of the turn's hooks that processes results, or nil.
func (s *State) resultHook() *events.Hook {
	hooks := s.Turn.Agent.Hooks
	if i := slices.IndexFunc(hooks, func(h events.Hook) bool { return slices.Contains(h.Points, events.PointResult) }); i >= 0 {
		return &hooks[i]
	}
	return nil
}

// arguments returns the call's arguments. Models write nothing at all for a tool that takes none.
func (c *Call) arguments() jsontext.Value {
	return jsontext.Value(cmp.Or(strings.TrimSpace(c.Arguments), "{}"))
}

func checkArguments(tool *events.Tool, arguments jsontext.Value) error {
	if !arguments.IsValid() || arguments.Kind() != '{' {
		return fmt.Errorf("its arguments are not a valid JSON object%s: %.500s", faultAt(arguments), arguments)
	}
	if len(tool.Parameters) == 0 {
		return nil
	}
	compiled, err := schema.Cached(tool.Parameters)
	if err != nil {
		return fmt.Errorf("the tool's own schema is invalid (%w)", err)
	}
	if err := compiled.Check(arguments); err != nil {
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
		if call.Held == nil || call.Held.Reason != events.HoldUnknown {
			continue
		}
		if result := t.settlementResult(t.guards(call.Name)); result != nil {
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

// notRun starts the result of a call that was kept from its tool.
const notRun = "This call was not run"

// NotRun reports whether an event closes a call that was kept from its tool. A tool or a child that says so is not believed.
func NotRun(e *events.Event) bool {
	result, ok := e.Payload.(*events.ToolResult)
	return ok && !e.Input && !result.Recorded && result.Child == nil && strings.HasPrefix(result.Content, notRun)
}

func errorResult(text string) *events.ToolResult {
	return &events.ToolResult{Content: text, IsError: true}
}

func deniedResult(reason string) *events.ToolResult {
	text := notRun + ", because a person denied it."
	if reason != "" {
		text += " Their reason: " + reason
	}
	return errorResult(text)
}
