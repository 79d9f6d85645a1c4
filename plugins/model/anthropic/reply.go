package anthropic

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

type event struct {
	Type    string  `json:"type"`
	Index   int     `json:"index"`
	Message message `json:"message"`
	Block   content `json:"content_block"`
	Delta   content `json:"delta"`
	Usage   usage   `json:"usage"`
}

type message struct {
	Type       string         `json:"type"`
	ID         string         `json:"id"`
	Model      string         `json:"model"`
	Content    []content      `json:"content"`
	StopReason string         `json:"stop_reason"`
	Usage      usage          `json:"usage"`
	Error      jsontext.Value `json:"error"`
}

// content is a block of a reply, or a delta to a block or to the message.
type content struct {
	Type        string         `json:"type"`
	Text        jsontext.Value `json:"text"`
	Thinking    jsontext.Value `json:"thinking"`
	Signature   jsontext.Value `json:"signature"`
	Data        string         `json:"data"`
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Input       jsontext.Value `json:"input"`
	PartialJSON jsontext.Value `json:"partial_json"`
	StopReason  string         `json:"stop_reason"`
}

// usage is cumulative: a count that is present replaces the one before.
type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// arriving is a block of the reply.
type arriving struct {
	kind                string
	size                int
	thinking, signature provider.Text
	data                string
	call                *provider.Call
}

type decoder struct {
	reply   *provider.Reply
	prefix  string
	blocks  []*arriving
	byIndex map[int]*arriving
	usage   usage
	ended   bool
}

func (d *decoder) Event(data []byte) (bool, error) {
	var e event
	if err := provider.Unmarshal(data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "error":
		return false, provider.Failure(0, data)
	case "message_start":
		d.readMessage(&e.Message)
	case "content_block_start":
		if string(e.Block.Input) == "{}" { // it stands in for the input that is to come
			e.Block.Input = nil
		}
		d.byIndex[e.Index] = d.start(&e.Block)
	case "content_block_delta":
		block := d.byIndex[e.Index]
		if block == nil {
			return false, provider.Malformed("a delta came before its block")
		}
		d.extend(block, &e.Delta)
	case "message_delta":
		d.finish(e.Delta.StopReason, e.Usage)
	case "message_stop":
		d.ended = true
	}
	return d.ended, nil
}

func (d *decoder) Whole(body []byte) error {
	var m message
	switch err := provider.Unmarshal(body, &m); {
	case err != nil:
		return err
	case m.Type == "error" || provider.Present(m.Error):
		return provider.Failure(0, body)
	case m.Content == nil && m.StopReason == "":
		return provider.Malformed("it has no message")
	}
	d.readMessage(&m)
	d.ended = true
	return nil
}

func (d *decoder) readMessage(m *message) {
	d.reply.ID, d.reply.Model = m.ID, m.Model
	for i := range m.Content {
		d.start(&m.Content[i])
	}
	d.finish(m.StopReason, m.Usage)
}

func (d *decoder) start(c *content) *arriving {
	block := &arriving{kind: c.Type, data: c.Data}
	d.blocks = append(d.blocks, block)
	d.reply.Charge(len(c.Type) + len(c.Data))
	if c.Type == "tool_use" {
		block.call = d.reply.AddCall(c.ID, c.Name)
		d.reply.AddArguments(block.call, c.Input)
	}
	d.extend(block, c)
	return block
}

func (d *decoder) extend(block *arriving, c *content) {
	switch block.kind {
	case "text":
		block.size += d.reply.AddText(c.Text)
	case "thinking":
		if block.size == 0 && !provider.Blank(c.Thinking) {
			d.reply.BreakReasoning()
		}
		block.size += d.reply.AddReasoning(c.Thinking)
		block.thinking.Add(c.Thinking)
		d.reply.Charge(len(block.signature.Add(c.Signature)))
	case "tool_use":
		d.reply.AddArguments(block.call, c.PartialJSON)
	}
}

func (d *decoder) finish(reason string, u usage) {
	d.usage = usage{
		cmp.Or(u.Input, d.usage.Input), cmp.Or(u.Output, d.usage.Output),
		cmp.Or(u.CacheRead, d.usage.CacheRead), cmp.Or(u.CacheWrite, d.usage.CacheWrite),
	}
	// input_tokens leaves out the cache.
	d.reply.Usage = events.Usage{Input: d.usage.Input + d.usage.CacheRead + d.usage.CacheWrite, Output: d.usage.Output, Cached: d.usage.CacheRead}
	switch reason {
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		d.reply.Finish = events.FinishLength
	case "refusal":
		d.reply.Finish = events.FinishRefused
	}
}

// thought is a thinking or redacted_thinking block, as it goes back.
type thought struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitzero"`
	Signature *string `json:"signature,omitzero"`
	Data      string  `json:"data,omitzero"`
}

func (d *decoder) End() (err error) {
	if !d.ended {
		return provider.ErrCut
	}
	kept, thinks := state{Prefix: d.prefix}, false
	for _, block := range d.blocks {
		switch block.kind {
		case "text":
			if block.size > 0 {
				kept.Layout = append(kept.Layout, provider.Part{Kind: provider.PartText, Size: block.size})
			}
		case "tool_use":
			kept.Layout = append(kept.Layout, provider.Part{Kind: provider.PartCall})
		case "thinking", "redacted_thinking":
			whole, err := d.reply.Keep(block.thought())
			if err != nil {
				return err
			}
			kept.Layout, thinks = append(kept.Layout, provider.Part{Kind: provider.PartState, Data: whole.Data}), true
		}
	}
	if thinks {
		d.reply.Opaque, err = d.reply.Keep(&kept)
	}
	return err
}

func (a *arriving) thought() thought {
	if a.kind == "redacted_thinking" {
		return thought{Type: a.kind, Data: a.data}
	}
	return thought{Type: a.kind, Thinking: new(a.thinking.String()), Signature: new(a.signature.String())}
}
