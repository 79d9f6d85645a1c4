package openai

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// Many open models were trained on these tags.
const (
	openTag   = "<tool_call>"
	closeTag  = "</tool_call>"
	resultTag = "<tool_response>"
)

// markup separates a model's prose from the calls written in it, however the text is split.
type markup struct {
	calls []events.Call
	// held is text that may yet turn out to be markup: blank space, then the start of a tag.
	// Inside a call, it is the call so far.
	held   []byte
	blanks int
	inCall bool
	// quoted and escaped follow the JSON of a call, in whose strings a tag is only text.
	quoted, escaped bool
	// imagining is set once the model makes up a result. Nothing that it builds on that counts.
	imagining bool
}

// read takes more text, and returns the prose that is now certain.
func (m *markup) read(text string) string {
	var prose []byte
	for i := 0; i < len(text) && !m.imagining; i++ {
		if m.inCall {
			m.readCall(text[i])
		} else {
			prose = m.readProse(prose, text[i])
		}
	}
	return string(prose)
}

func (m *markup) readProse(prose []byte, c byte) []byte {
	m.held = append(m.held, c)
	switch tag := string(m.held[m.blanks:]); {
	case len(tag) == 1 && strings.Contains(" \t\r\n", tag):
		m.blanks++
	case tag == openTag:
		m.held, m.blanks, m.inCall = m.held[:0], 0, true
	case tag == resultTag && len(m.calls) > 0:
		m.held, m.imagining = nil, true
	case strings.HasPrefix(openTag, tag) || strings.HasPrefix(resultTag, tag):
	case len(tag) == 1:
		prose = append(prose, m.held...)
		m.held, m.blanks = m.held[:0], 0
	default: // not a tag after all, but c may start one
		prose = append(prose, m.held[:len(m.held)-1]...)
		m.held, m.blanks = m.held[:0], 0
		return m.readProse(prose, c)
	}
	return prose
}

func (m *markup) readCall(c byte) {
	m.held = append(m.held, c)
	switch {
	case m.escaped:
		m.escaped = false
	case m.quoted && c == '\\':
		m.escaped = true
	case c == '"':
		m.quoted = !m.quoted
	case !m.quoted && bytes.HasSuffix(m.held, []byte(closeTag)):
		m.endCall()
	}
}

// end returns the prose that was still held. Models often stop without closing their last call.
func (m *markup) end() string {
	if m.inCall {
		m.endCall()
	}
	if len(m.calls) > 0 && m.blanks == len(m.held) {
		return ""
	}
	return string(m.held)
}

func (m *markup) endCall() {
	m.calls = append(m.calls, parseCall(bytes.TrimSuffix(bytes.TrimSpace(m.held), []byte(closeTag))))
	m.held, m.inCall = m.held[:0], false
}

// writtenCall is the JSON between the tags.
type writtenCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	// Other holds members that do not belong, such as arguments in the wrong place.
	Other jsontext.Value `json:",embed"`
}

var writtenName = regexp.MustCompile(`"name"\s*:\s*"([\w-]{1,64})"`)

// parseCall never repairs a call. A malformed one gets arguments that are not JSON, so that it
// cannot run and the model is told.
func parseCall(text []byte) events.Call {
	var call writtenCall
	err := json.Unmarshal(text, &call)
	if err != nil || call.Name == "" || (!provider.Present(call.Arguments) && len(call.Other) > 0) {
		name := "unnamed"
		if match := writtenName.FindSubmatch(text); match != nil {
			name = string(match[1])
		}
		return events.Call{Name: name, Arguments: openTag + string(text)}
	}
	var arguments provider.Text // an object, or a string that holds one
	return events.Call{Name: call.Name, Arguments: arguments.Add(call.Arguments)}
}
