package transcript

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Text writes messages for a question to a model, in about limit bytes. The longest are cut short first, and reasoning is left out.
func Text(messages []events.Message, limit int) string {
	var entries []string
	for _, m := range messages {
		content := m.Content + strings.Repeat(" [an image]", len(m.Images))
		switch {
		case m.Role == events.RoleTool && m.IsError:
			entries = append(entries, fmt.Sprintf("error from %s: %s", m.Tool, content))
		case m.Role == events.RoleTool:
			entries = append(entries, fmt.Sprintf("result of %s: %s", m.Tool, content))
		case content != "":
			entries = append(entries, fmt.Sprintf("%s: %s", m.Role, content))
		}
		for _, call := range m.Calls {
			entries = append(entries, fmt.Sprintf("assistant calls %s: %s", call.Name, call.Arguments))
		}
	}
	share := fairShare(entries, limit)
	for i, entry := range entries {
		entries[i] = Clip(entry, share)
	}
	return strings.Join(entries, "\n\n")
}

// fairShare returns the greatest length at which the entries fit.
func fairShare(entries []string, limit int) int {
	for i, entry := range slices.SortedFunc(slices.Values(entries), func(a, b string) int { return len(a) - len(b) }) {
		if share := limit / (len(entries) - i); len(entry) > share {
			return share
		}
		limit -= len(entry)
	}
	return events.MaxValue
}

// Clip takes out the middle of a text that has more than limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit*3/4]+" […] "+text[len(text)-limit/4:], "")
}

// Request writes the turn's message after the few before it, without which a follow-up makes no sense.
func Request(turn *plugin.Turn) string {
	request, start := "The user's message:\n"+Clip(turn.Message, 16<<10), Start(turn)
	if start == 0 {
		return request
	}
	return "Earlier in the conversation:\n" + Text(turn.Messages[max(start-6, 0):start], 4<<10) + "\n\n" + request
}

// Tools writes a line for each tool.
func Tools(tools []events.ToolSpec) string {
	lines := make([]string, len(tools))
	for i, tool := range tools {
		lines[i] = fmt.Sprintf("- %s: %s", tool.Name, Clip(strings.Join(strings.Fields(tool.Description), " "), 400))
	}
	return strings.Join(lines, "\n")
}
