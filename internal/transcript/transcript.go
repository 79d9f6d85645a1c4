// Package transcript turns Chat Completions transcripts into logs, by playing their messages to the
// kernel's own logic. docs/datasets.md describes the form and what becomes of it.
package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/jsontype"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// Opening stands in for the user's first message, where the assistant spoke first.
const Opening = "[The conversation begins.]"

// Transcript is one conversation.
type Transcript struct {
	ID string
	// Seed is the digest of its line, whatever the spacing and the order of members.
	Seed        string
	Model, User string
	// Created is the zero time if it does not say.
	Created time.Time
	System  string
	// Tools is nil if it does not say.
	Tools []events.ToolSpec
	// Steps begins with a message.
	Steps []Step
	// Ignored names the members of its line that have no place in a log.
	Ignored []string

	// live says that a model is to go on with it, so nothing may be left out or lose its role.
	live bool
	// system is System so far, and text and reasoning are the last response's.
	system, text, reasoning paragraphs
}

// Step is a user's message, or else a model's response with the results of its calls.
type Step struct {
	Message  *events.UserMessage
	Response *events.ModelResponse
	// Results has a place for each call, which is nil if it was never answered.
	Results []*events.ToolResult
	// Bad says that the response has the weight 0.
	Bad bool
}

type line struct {
	ID       jsontext.Value   `json:"id"`
	Model    string           `json:"model"`
	User     string           `json:"user"`
	Created  int64            `json:"created"`
	System   jsontext.Value   `json:"system"`
	Messages []jsontext.Value `json:"messages"`
	Tools    []struct {
		Function events.ToolSpec `json:"function"`
	} `json:"tools"`
	Functions []events.ToolSpec         `json:"functions"`
	Others    map[string]jsontext.Value `json:",embed"`
}

// Parse reads one line of a file of transcripts.
func Parse(text []byte) (*Transcript, error) {
	var l line
	if err := decode(text, &l); err != nil {
		return nil, err
	}
	canonical := jsontext.Value(text).Clone()
	if err := canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil {
		return nil, err
	}
	digest := sha256.Sum256(canonical)
	t := &Transcript{Seed: hex.EncodeToString(digest[:16]), Model: l.Model, User: l.User}
	if l.Created < 0 || l.Created > 1<<33 {
		return nil, fmt.Errorf(`"created" is %d, which is not a time in seconds since 1970`, l.Created)
	} else if l.Created > 0 {
		t.Created = time.Unix(l.Created, 0).UTC()
	}
	if t.ID = "import-" + t.Seed[:20]; provider.Present(l.ID) {
		t.ID = textOf(l.ID)
	}
	if err := cmp.Or(events.CheckSessionID(t.ID), t.setTools(&l)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(l.Others, func(_ string, value jsontext.Value) bool { return !provider.Present(value) })
	t.Ignored = slices.Sorted(maps.Keys(l.Others))
	system, err := (&message{Content: l.System}).body(false)
	if err != nil || len(system.images) > 0 {
		return nil, errors.New(`"system" must be text or a list of text parts, of at most 16 MiB`)
	}
	t.System = t.system.add(system.text)
	for i, raw := range l.Messages {
		if err := t.add(raw); err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if len(t.Steps) == 0 {
		return nil, errors.New(`a transcript needs "messages", with one from the user or the assistant`)
	}
	return t, nil
}

// decode says what is wrong in the terms of the file, and not of Go's types.
func decode[T any](text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
		switch at := misfit.JSONPointer; {
		case at == "" && misfit.JSONKind == '[' && misfit.GoType == reflect.TypeFor[line]():
			return errors.New("it is an array, not a JSON object: jq -c '.[]' puts each element on a line of its own")
		case at == "":
			return errors.New("it is not a JSON object")
		case at == "/created":
			return errors.New("/created has the wrong type: it must be a whole number of seconds since 1970")
		}
		return fmt.Errorf("%.200s has the wrong type: it must be %s", misfit.JSONPointer, jsontype.Describe(misfit.GoType))
	}
	if err != nil {
		return fmt.Errorf("it is not one JSON object on one line: %w", err)
	}
	return nil
}

// textOf returns a JSON string's text, nothing for null, and any other value as it is written.
func textOf(value jsontext.Value) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (t *Transcript) setTools(l *line) error {
	if t.Tools = l.Functions; l.Tools != nil && t.Tools == nil {
		t.Tools = []events.ToolSpec{}
	}
	for _, tool := range l.Tools {
		t.Tools = append(t.Tools, tool.Function)
	}
	seen := map[string]bool{}
	for i, tool := range t.Tools {
		if tool.Name == "" || seen[tool.Name] {
			return fmt.Errorf("tool %d needs a function with a name of its own", i+1)
		}
		if seen[tool.Name] = true; !provider.Present(tool.Parameters) {
			t.Tools[i].Parameters = nil
		}
	}
	return nil
}

func (t *Transcript) add(raw jsontext.Value) error {
	var m message
	if err := decode(raw, &m); err != nil {
		return err
	}
	body, err := m.body(t.live)
	if err != nil {
		return err
	}
	switch m.Role {
	case "system", "developer":
		if (len(t.Steps) == 0 || t.live) && len(body.images) == 0 {
			t.System = t.system.add(body.text)
			return nil
		}
		fallthrough // reel's own notes are in the user's role too
	case "user":
		t.Steps = append(t.Steps, Step{Message: &events.UserMessage{Content: body.text, Images: body.images}})
		return nil
	case "assistant":
		response, err := m.response(body)
		if err != nil {
			return err
		}
		return t.addResponse(response, m.Weight != nil && *m.Weight == 0)
	case "tool", "function":
		return t.addResult(&m, &events.ToolResult{Content: body.text, Images: body.images})
	}
	return fmt.Errorf("the role %.40q is not system, developer, user, assistant or tool", m.Role)
}

func (t *Transcript) addResponse(response *events.ModelResponse, bad bool) error {
	if len(t.Steps) == 0 {
		t.Steps = append(t.Steps, Step{Message: &events.UserMessage{Content: Opening}})
	}
	last := t.Steps[len(t.Steps)-1]
	if i := slices.Index(last.Results, nil); i >= 0 {
		call := last.Response.Calls[i]
		return fmt.Errorf("the assistant goes on, but its call %.80q to %.80s has no result", call.ID, call.Name)
	}
	if last.Response != nil && len(last.Results) == 0 { // one response that was logged in pieces
		t.Steps, bad = t.Steps[:len(t.Steps)-1], bad || last.Bad
	} else {
		t.text, t.reasoning = paragraphs{}, paragraphs{}
	}
	response.Text, response.Reasoning = t.text.add(response.Text), t.reasoning.add(response.Reasoning)
	if response.Size() > events.MaxValue {
		return fmt.Errorf("it is %w", events.ErrTooLarge)
	}
	response.Model = t.Model
	t.Steps = append(t.Steps, Step{Response: response, Results: make([]*events.ToolResult, len(response.Calls)), Bad: bad})
	return nil
}

// addResult answers the first open call that fits, since ids may repeat or be absent.
func (t *Transcript) addResult(m *message, result *events.ToolResult) error {
	if len(t.Steps) > 0 {
		last := t.Steps[len(t.Steps)-1]
		for i, answered := range last.Results {
			call := last.Response.Calls[i]
			if answered == nil && call.ID == m.ToolCallID && (call.ID != "" || cmp.Or(m.Name, call.Name) == call.Name) {
				last.Results[i] = result
				return nil
			}
		}
	}
	return fmt.Errorf("the result for %.80q answers no open call of the assistant's last message", cmp.Or(m.ToolCallID, m.Name))
}

// paragraphs is a text that comes in pieces. To copy it for each would be quadratic.
type paragraphs struct{ strings.Builder }

// add adds a paragraph, unless it is empty, and returns the whole.
func (p *paragraphs) add(text string) string {
	if p.Len() > 0 && text != "" {
		p.WriteString("\n\n")
	}
	p.WriteString(text)
	return p.String()
}
