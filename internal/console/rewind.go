package console

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// sight is what a model saw in one request.
type sight struct {
	seq     uint64
	request *events.ModelRequest
	events.Context
}

// rewind returns the latest request up to a seq, and the request of the conversation before that. Either may be nil.
func (s *story) rewind(seq uint64) (now, before *sight) {
	e, request := s.latest[*events.ModelRequest](seq)
	if e == nil {
		return nil, nil
	}
	now = &sight{seq: e.Seq, request: request}
	// A plugin's question stands alone, so it is nobody's previous request and has none.
	for at := e.Seq; request.Question == nil && before == nil; at = e.Seq {
		var earlier *events.ModelRequest
		if e, earlier = s.latest[*events.ModelRequest](at - 1); e == nil {
			break
		} else if earlier.Question == nil {
			before = &sight{seq: e.Seq, request: earlier}
		}
	}
	var state session.State
	for _, stop := range []*sight{before, now} {
		if stop != nil {
			for i := state.Seq; i < stop.seq; i++ {
				_ = state.Apply(&s.records[i].Event) // load has applied it once
			}
			stop.Context = state.Context()
			stop.Messages = slices.Clone(stop.Messages)
		}
	}
	return now, before
}

// change is one difference between two requests.
type change struct{ what, before, after string }

// comparison is how a request differs from the one before.
type comparison struct {
	changes []change
	// The messages from firstNew on were added since.
	firstNew int
}

func compareSights(before, now *sight) (c comparison) {
	if before == nil {
		return c
	}
	add := func(what, was, is string) {
		if was != is {
			was, is = differingLines(was, is)
			c.changes = append(c.changes, change{what, was, is})
		}
	}
	add("The model", before.request.Model, now.request.Model)
	add("The system prompt", before.System, now.System)
	for _, tool := range before.Tools {
		add("The tool "+tool.Name, toolText(before.Tools, tool.Name), toolText(now.Tools, tool.Name))
	}
	for _, tool := range now.Tools {
		if toolText(before.Tools, tool.Name) == "" {
			add("The tool "+tool.Name, "", toolText(now.Tools, tool.Name))
		}
	}
	was, is := before.Messages, now.Messages
	same := 0
	for same < min(len(was), len(is)) && reflect.DeepEqual(was[same], is[same]) {
		same++
	}
	if c.firstNew = same; same < len(was) { // it was compacted
		// What follows the last message that was kept is new.
		for i := len(is) - 1; i >= same; i-- {
			if m, end := &is[i], &was[len(was)-1]; m.Role == end.Role && m.CallID == end.CallID && (m.CallID != "" || m.Content == end.Content) {
				c.firstNew = i + 1
				break
			}
		}
		add("Earlier messages, by compaction", transcript(was[same:]), transcript(is[same:c.firstNew]))
	}
	return c
}

func toolText(tools []events.ToolSpec, name string) string {
	i := slices.IndexFunc(tools, func(tool events.ToolSpec) bool { return tool.Name == name })
	if i < 0 {
		return ""
	}
	parameters, _ := indented(string(tools[i].Parameters))
	return fmt.Sprintf("%s: %s\n%s", name, tools[i].Description, parameters)
}

// transcript writes messages one to a line, each with its length, since only its start is shown.
func transcript(messages []events.Message) string {
	var text []byte
	for _, m := range messages {
		text = fmt.Appendf(text, "%s (%s): %s", m.Role, render.Count(events.ContentSize(m.Content, m.Images), "byte"), render.Line(m.Content, 300))
		for _, call := range m.Calls {
			text = fmt.Appendf(text, " → %s %s", call.Name, render.Line(call.Arguments, 100))
		}
		text = append(text, '\n')
	}
	return string(text)
}

// tool returns the definition that a tool had at a seq, or nil.
func (s *story) tool(name string, seq uint64) *events.Tool {
	var state session.State
	for i := range seq {
		_ = state.Apply(&s.records[i].Event) // load has applied it once
	}
	if state.Turn == nil {
		return nil
	}
	tools := state.Turn.Agent.Tools
	if i := slices.IndexFunc(tools, func(tool events.Tool) bool { return tool.Name == name }); i >= 0 {
		return &tools[i]
	}
	return nil
}
