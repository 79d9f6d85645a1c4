package transcript

import (
	"cmp"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
)

// message is a Chat Completions message, in its present form or the one from before tools.
type message struct {
	Role             string         `json:"role"`
	Content          jsontext.Value `json:"content"`
	Refusal          string         `json:"refusal"`
	ReasoningContent string         `json:"reasoning_content"`
	Reasoning        string         `json:"reasoning"`
	ToolCalls        []toolCall     `json:"tool_calls"`
	FunctionCall     *function      `json:"function_call"`
	ToolCallID       string         `json:"tool_call_id"`
	Name             string         `json:"name"`
	// Weight is 0 on a message that fine-tuning must not learn from.
	Weight *float64 `json:"weight"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Function function `json:"function"`
}

type function struct {
	Name string `json:"name"`
	// Arguments is JSON in a string, or as some logs keep it, the object itself.
	Arguments jsontext.Value `json:"arguments"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

// body is what a message's content amounts to.
type body struct {
	text    string
	images  []events.Image
	refused bool
}

func (m *message) body(live bool) (b body, err error) {
	var parts []part
	switch kind := m.Content.Kind(); {
	case kind == '[':
		if err := decode(m.Content, &parts); err != nil {
			return b, fmt.Errorf("its content is not a list of parts: %w", err)
		}
	case kind == '"':
		parts = []part{{Type: "text", Text: textOf(m.Content)}}
	case provider.Present(m.Content):
		return b, errors.New("its content is not text or a list of parts")
	}
	if m.Refusal != "" {
		parts = append(parts, part{Type: "refusal", Refusal: m.Refusal})
	}
	var texts []string
	for _, p := range parts {
		switch url := p.ImageURL.URL; {
		case p.Type == "text":
			texts = append(texts, p.Text)
		case p.Type == "refusal":
			texts, b.refused = append(texts, p.Refusal), true
		case p.Type != "image_url":
			return b, fmt.Errorf("a part of type %.40q cannot be stored: only text, refusal and image_url can", p.Type)
		case !strings.HasPrefix(url, "data:") && live:
			return b, errors.New("an image must be a data: URL, since reel fetches nothing")
		case !strings.HasPrefix(url, "data:"): // an import fetches nothing
			texts = append(texts, "[An image: "+url+"]")
		default:
			_, encoded, _ := strings.Cut(url, ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			image, ok := plugin.ImageOf(data)
			if err != nil || !ok {
				return b, errors.New("an image is not a PNG, JPEG, GIF or WebP in base64")
			}
			b.images = append(b.images, image)
		}
	}
	if b.text = strings.Join(texts, "\n"); events.ContentSize(b.text, b.images) > events.MaxValue {
		return b, fmt.Errorf("it is %w", events.ErrTooLarge)
	}
	return b, nil
}

func (m *message) response(b body) (*events.ModelResponse, error) {
	response := &events.ModelResponse{Text: b.text, Reasoning: cmp.Or(m.ReasoningContent, m.Reasoning), Finish: events.FinishStop}
	if len(b.images) > 0 {
		return nil, errors.New("the assistant's message cannot hold an image")
	}
	if b.refused {
		response.Finish = events.FinishRefused
	}
	if m.FunctionCall != nil {
		m.ToolCalls = append(m.ToolCalls, toolCall{Function: *m.FunctionCall})
	}
	for i, call := range m.ToolCalls {
		if call.Function.Name == "" {
			return nil, fmt.Errorf("call %d names no function", i+1)
		}
		response.Finish = events.FinishToolCalls
		response.Calls = append(response.Calls, events.Call{ID: call.ID, Name: call.Function.Name, Arguments: textOf(call.Function.Arguments)})
	}
	return response, nil
}
