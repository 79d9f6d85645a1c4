package backtest

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
)

// contextChange names the first difference between two contexts, and shows both sides of it.
func contextChange(was, now *events.Context) (cause, recorded, decided string) {
	if was.System != now.System {
		recorded, decided = differing(was.System, now.System)
		return "the system prompt changed", recorded, decided
	}
	for _, tool := range slices.Concat(was.Tools, now.Tools) {
		if before, after := toolText(was.Tools, tool.Name), toolText(now.Tools, tool.Name); before != after {
			recorded, decided = differing(before, after)
			switch {
			case before == "":
				return "the model is now shown the tool " + tool.Name, recorded, decided
			case after == "":
				return "the model is no longer shown the tool " + tool.Name, recorded, decided
			}
			return "the model is shown the tool " + tool.Name + " differently", recorded, decided
		}
	}
	for i := range max(len(was.Messages), len(now.Messages)) {
		if i >= len(was.Messages) || i >= len(now.Messages) || !reflect.DeepEqual(was.Messages[i], now.Messages[i]) {
			recorded, decided = differing(messageText(was.Messages, i), messageText(now.Messages, i))
			return "the conversation that the model sees changed", recorded, decided
		}
	}
	if !slices.EqualFunc(was.Tools, now.Tools, func(a, b events.ToolSpec) bool { return a.Name == b.Name }) {
		return "the order of the tools changed", "", ""
	}
	return "", "", "" // only a tool that the model is not shown
}

// modelText shows a model with what is known of its settings. The digest tells apart those that look alike.
func modelText(name string, settings map[string]string, digest string) string {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name += " " + key + "=" + shorten(settings[key], 80)
	}
	if digest != "" {
		name += " (settings " + digest + ")"
	}
	return name
}

// sentParams returns what a recorded request asked for besides its context, or at least the model that answered.
func sentParams(answer *events.ModelResponse) map[string]string {
	if answer == nil {
		return nil
	}
	sent := map[string]string{}
	if answer.Model != "" {
		sent["model"] = answer.Model
	}
	var params struct {
		Head map[string]jsontext.Value `json:"head"`
	}
	_ = json.Unmarshal([]byte(answer.Request.Params), &params) // only the built-in adapters' have this form
	for key, value := range params.Head {
		if key != "stream" && key != "stream_options" {
			sent[key] = strings.Trim(string(value), `"`)
		}
	}
	return sent
}

func toolText(tools []events.ToolSpec, name string) string {
	i := slices.IndexFunc(tools, func(tool events.ToolSpec) bool { return tool.Name == name })
	if i < 0 {
		return ""
	}
	parameters := tools[i].Parameters.Clone()
	_ = parameters.Canonicalize()
	return fmt.Sprintf("%s: %s %s", name, tools[i].Description, string(parameters))
}

func messageText(messages []events.Message, i int) string {
	if i >= len(messages) {
		return ""
	}
	return string(messages[i].Role) + ": " + messages[i].Content
}

// differing returns two texts from shortly before where they part.
func differing(a, b string) (string, string) {
	const lead, width = 40, 200
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	excerpt := func(text string) string {
		if text == "" {
			return "nothing"
		}
		if common > lead {
			text = "…" + strings.ToValidUTF8(text[common-lead:], "")
		}
		return shorten(text, width)
	}
	return excerpt(a), excerpt(b)
}

func shorten(text string, width int) string {
	if start := fmt.Sprintf("%.*s", width, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}

func (f *fact) String() string {
	var text string
	switch {
	case f == nil:
		return "nothing"
	case f.kind == events.TypeToolCall:
		text = fmt.Sprintf("%s %s: %s", f.tool, f.fate, shorten(f.arguments, 200))
	case f.kind == events.TypeTimer:
		text = "nobody approves it in time"
	case f.kind == events.TypeTurnEnd:
		text = fmt.Sprintf("turn %d ends as %s after step %d", f.turn, f.status, f.steps)
	default:
		text = fmt.Sprintf("turn %d asks %s for step %d", f.turn, f.model, f.step)
	}
	if f.detail != "" {
		text += " (" + shorten(f.detail, 300) + ")"
	}
	return text
}
