package provider

import (
	"encoding/json/jsontext"
	"slices"
	"unicode/utf8"

	"github.com/reel/reel/pkg/events"
)

// PartKind says what a Part is.
type PartKind string

// The kinds of Part.
const (
	PartState PartKind = "state" // signed or encrypted reasoning, sent back whole
	PartText  PartKind = "text"
	PartCall  PartKind = "call"
)

// Part is one block of an assistant message, for formats that need their blocks back in order.
// A list of them is a layout. It holds no text and no calls: those come from the conversation.
type Part struct {
	Kind PartKind `json:"kind"`
	// Size is how many bytes of the message's text the part had.
	Size int `json:"size,omitzero"`
	// Data is the adapter's own.
	Data jsontext.Value `json:"data,omitzero"`

	// Text and Call are set by Arrange.
	Text string       `json:"-"`
	Call *events.Call `json:"-"`
}

// Arrange deals a message's text and calls into its layout, which may be empty or no longer fit.
// All of them are dealt. It leaves out empty parts, and state that nothing follows, which servers refuse.
func Arrange(layout []Part, m *events.Message) []Part {
	var parts []Part
	text, calls := m.Content, m.Calls
	lastText := -1
	for i, part := range layout {
		if part.Kind == PartText {
			lastText = i
		}
	}
	for i, part := range layout {
		switch {
		case part.Kind == PartText && text != "":
			end := max(part.Size, 1)
			if i == lastText || end >= len(text) || !utf8.RuneStart(text[end]) {
				end = len(text)
			}
			part.Text, text = text[:end], text[end:]
		case part.Kind == PartCall && len(calls) > 0:
			part.Call, calls = &calls[0], calls[1:]
		case part.Kind != PartState:
			continue
		}
		parts = append(parts, part)
	}
	if text != "" {
		at := slices.IndexFunc(parts, func(part Part) bool { return part.Kind == PartCall })
		if at < 0 {
			at = len(parts)
		}
		parts = slices.Insert(parts, at, Part{Kind: PartText, Text: text})
	}
	for i := range calls {
		parts = append(parts, Part{Kind: PartCall, Call: &calls[i]})
	}
	return TrimState(parts)
}

// TrimState removes the state that ends parts.
func TrimState(parts []Part) []Part {
	for len(parts) > 0 && parts[len(parts)-1].Kind == PartState {
		parts = parts[:len(parts)-1]
	}
	return parts
}
