package chat

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// chunk is a streamed piece of a completion, or a whole one.
type chunk struct {
	ID      string         `json:"id"`
	Model   string         `json:"model"`
	Object  string         `json:"object"`
	Choices []choice       `json:"choices"`
	Usage   usage          `json:"usage"`
	Error   jsontext.Value `json:"error"`
}

type choice struct {
	Index        int            `json:"index"`
	Delta        *delta         `json:"delta"`
	Message      *delta         `json:"message"`
	FinishReason string         `json:"finish_reason"`
	Error        jsontext.Value `json:"error"`
	Logprobs     struct {
		Content jsontext.Value `json:"content"`
		Refusal jsontext.Value `json:"refusal"`
	} `json:"logprobs"`
}

type delta struct {
	Content          jsontext.Value `json:"content"`
	Refusal          jsontext.Value `json:"refusal"`
	ReasoningContent jsontext.Value `json:"reasoning_content"`
	Reasoning        jsontext.Value `json:"reasoning"`
	ReasoningDetails []detail       `json:"reasoning_details"`
	ExtraContent     jsontext.Value `json:"extra_content"`
	ToolCalls        []callFragment `json:"tool_calls"`
}

// part is an element of a content that is a list.
type part struct {
	Text     jsontext.Value `json:"text"`
	Thinking jsontext.Value `json:"thinking"`
}

type usage struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	CacheHits  int64 `json:"prompt_cache_hit_tokens"`
	Details    struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

type decoder struct {
	reply   *provider.Reply
	calls   map[int]*provider.Call
	details details
	state   state
	// answered is set by the first choice, and ended by a finish reason or the last event.
	answered, ended bool
}

func (d *decoder) Event(data []byte) (bool, error) {
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		d.ended = true
		return true, nil
	}
	return false, d.read(data)
}

func (d *decoder) Whole(body []byte) error {
	d.ended = true
	return d.read(body)
}

func (d *decoder) read(data []byte) error {
	var c chunk
	if err := provider.Unmarshal(data, &c); err != nil {
		return err
	}
	d.reply.ID, d.reply.Model = cmp.Or(d.reply.ID, c.ID), cmp.Or(d.reply.Model, c.Model)
	if u := c.Usage; u != (usage{}) {
		d.reply.Usage = events.Usage{Input: u.Prompt, Output: u.Completion, Cached: max(u.CacheHits, u.Details.Cached)}
	}
	if !provider.Blank(c.Error) || c.Object == "error" {
		return provider.Failure(0, data)
	}
	for i := range c.Choices {
		if c.Choices[i].Index == 0 {
			return d.readChoice(&c.Choices[i])
		}
	}
	return nil
}

func (d *decoder) readChoice(c *choice) error {
	if delta := cmp.Or(c.Delta, c.Message); delta != nil {
		d.answered = true
		if err := d.readDelta(delta, c.Delta == nil); err != nil {
			return err
		}
	}
	d.reply.AddLogprobs(c.Logprobs.Content)
	d.reply.AddLogprobs(c.Logprobs.Refusal)
	if !provider.Blank(c.Error) {
		return provider.Failure(0, c.Error)
	}
	d.ended = d.ended || c.FinishReason != ""
	switch c.FinishReason {
	case "length", "model_length", "max_tokens":
		d.reply.Finish = cmp.Or(d.reply.Finish, events.FinishLength)
	case "content_filter":
		d.reply.Finish = events.FinishRefused
	case "insufficient_system_resource":
		return interrupted(events.KindOverloaded, c.FinishReason)
	case "aborted", "abort", "error":
		return interrupted(events.KindServer, c.FinishReason)
	}
	return nil
}

func interrupted(kind events.FailureKind, reason string) error {
	return &events.Failure{Kind: kind, Retryable: true, Message: "the provider gave up on the reply: " + reason}
}

func (d *decoder) readDelta(delta *delta, whole bool) error {
	// A server that fills both members repeats itself.
	switch {
	case !provider.Blank(delta.Reasoning) && provider.Blank(delta.ReasoningContent):
		d.state.Field = fieldReasoning
		d.reply.AddReasoning(delta.Reasoning)
	case provider.Present(delta.ReasoningContent):
		d.state.Field = cmp.Or(d.state.Field, fieldReasoningContent)
		d.reply.AddReasoning(delta.ReasoningContent)
	}
	for i := range delta.ReasoningDetails {
		d.details.add(d.reply, &delta.ReasoningDetails[i])
	}
	if err := d.readContent(delta.Content, d.reply.AddText); err != nil {
		return err
	}
	if !provider.Blank(delta.Refusal) {
		d.reply.Finish = events.FinishRefused
		d.reply.AddText(delta.Refusal)
	}
	if provider.Present(delta.ExtraContent) {
		d.state.ExtraContent = delta.ExtraContent
	}
	for i := range delta.ToolCalls {
		if err := d.readCall(&delta.ToolCalls[i], whole); err != nil {
			return err
		}
	}
	return nil
}

// readContent takes a string, or a list of text and thinking parts.
func (d *decoder) readContent(content jsontext.Value, add func(jsontext.Value) int) error {
	if content.Kind() != '[' {
		add(content)
		return nil
	}
	var parts []part
	if err := provider.Unmarshal(content, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		add(part.Text)
		if err := d.readContent(part.Thinking, d.reply.AddReasoning); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) End() (err error) {
	switch {
	case !d.ended:
		return provider.ErrCut
	case !d.answered && d.reply.Finish == "":
		return provider.Malformed("it has no message")
	}
	d.dropEmptyCalls()
	if d.state.Details, err = d.details.join(d.reply); err != nil {
		return err
	}
	if d.state.Field != "" || d.state.Details != nil || d.state.ExtraContent != nil {
		d.reply.Opaque, err = d.reply.Keep(&d.state)
	}
	return err
}
