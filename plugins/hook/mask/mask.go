// Package mask is the hook that keeps secrets in tools' results from the model.
package mask

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/toolpick"
)

const masked = "[masked]"

type settings struct {
	Tools    toolpick.Patterns `json:"tools,omitzero" jsonschema:"The tools whose results are masked. A * stands for any text. The default is all."`
	Kinds    []string          `json:"kinds,omitzero" jsonschema:"What to mask, of secrets, emails and cards. The default is secrets."`
	Patterns map[string]string `json:"patterns,omitzero" jsonschema:"More to mask, as regular expressions by name. If one has a group named secret, only that is masked."`
}

type hook struct {
	tools   toolpick.Patterns
	maskers []masker
}

// Factory returns the "mask" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "mask", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointResult},
		Summary: "Masks keys, tokens, passwords and your own patterns in tools' results.",
	}, newHook)
}

func newHook(_ plugin.Env, s settings) (*hook, error) {
	h := &hook{tools: s.Tools}
	if s.Kinds == nil {
		s.Kinds = []string{"secrets"}
	}
	for i, kind := range s.Kinds {
		if kinds[kind] == nil {
			return nil, &plugin.SettingError{Key: fmt.Sprintf("kinds[%d]", i), Problem: fmt.Sprintf("must be secrets, emails or cards, not %.40q", kind)}
		}
		for _, p := range kinds[kind] {
			h.maskers = append(h.maskers, p.compile())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Patterns)) {
		compiled, err := regexp.Compile(s.Patterns[name])
		if err != nil {
			return nil, &plugin.SettingError{Key: "patterns." + name, Problem: err.Error()}
		}
		h.maskers = append(h.maskers, masker{pattern{name: name}, compiled})
	}
	return h, s.Tools.Check("tools")
}

func (h *hook) Needs() plugin.Needs { return plugin.Needs{Tools: h.tools.Names()} }

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	if !h.tools.Cover(turn.Call.Name) {
		return events.Advice{}, nil
	}
	content, lower := turn.Result.Content, lowerASCII(turn.Result.Content)
	var hidden []span
	var found []string
	for _, m := range h.maskers {
		if spans := m.find(content, lower); len(spans) > 0 {
			hidden, found = append(hidden, spans...), append(found, m.name)
		}
	}
	if len(hidden) == 0 {
		return events.Advice{}, nil
	}
	return events.Advice{Content: new(blank(content, hidden)), Reason: "masked: " + strings.Join(slices.Compact(found), ", ")}, nil
}

// blank replaces the spans. All were found in the same text, so masking one cannot hide another from its pattern.
func blank(text string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start])
			out.WriteString(masked)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}
