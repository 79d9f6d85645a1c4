package openairesponses

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

type event struct {
	Type     string         `json:"type"`
	Index    int            `json:"output_index"`
	Item     jsontext.Value `json:"item"`
	Delta    jsontext.Value `json:"delta"`
	Logprobs jsontext.Value `json:"logprobs"`
	Response response       `json:"response"`
	Error    jsontext.Value `json:"error"`
}

type response struct {
	ID         string           `json:"id"`
	Model      string           `json:"model"`
	Status     string           `json:"status"`
	Output     []jsontext.Value `json:"output"`
	Error      jsontext.Value   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   int64 `json:"input_tokens"`
		Output  int64 `json:"output_tokens"`
		Details struct {
			Cached int64 `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type decoder struct {
	reply   *provider.Reply
	items   []*arriving
	byIndex map[int]*arriving
	// itemsDone says that items came in events of their own, which are the copies to trust.
	itemsDone, ended bool
}

func (d *decoder) Event(data []byte) (bool, error) {
	if string(data) == "[DONE]" { // some proxies add it, even to a stream that was cut
		return true, nil
	}
	var e event
	if err := provider.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if e.Type == "error" || provider.Present(e.Error) {
		return false, provider.Failure(0, data)
	}
	var err error
	switch e.Type {
	case "response.created":
		d.reply.ID, d.reply.Model = e.Response.ID, e.Response.Model
	case "response.output_item.added":
		_, err = d.begin(d.at(e.Index), e.Item)
	case "response.output_item.done":
		d.itemsDone = true
		err = d.complete(d.at(e.Index), e.Item)
	case "response.output_text.delta":
		d.addText(d.at(e.Index), e.Delta)
		d.addLogprobs(d.at(e.Index), e.Logprobs)
	case "response.refusal.delta":
		d.reply.Finish = events.FinishRefused
		d.addText(d.at(e.Index), e.Delta)
	case "response.reasoning_summary_part.added":
		d.at(e.Index).inParagraph = false
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		d.addReasoning(d.at(e.Index), e.Delta)
	case "response.function_call_arguments.delta":
		d.reply.AddArguments(d.call(d.at(e.Index)), e.Delta)
	case "response.completed", "response.incomplete", "response.failed":
		e.Response.Status = cmp.Or(e.Response.Status, e.Type[len("response."):])
		err = d.finish(&e.Response)
	}
	return d.ended, err
}

func (d *decoder) Whole(body []byte) error {
	var r response
	if err := provider.Unmarshal(body, &r); err != nil {
		return err
	}
	if r.Status == "" && r.Output == nil && !provider.Present(r.Error) {
		return provider.Malformed("it has no output")
	}
	return d.finish(&r)
}

func (d *decoder) finish(r *response) error {
	d.ended = true
	d.reply.ID, d.reply.Model = cmp.Or(r.ID, d.reply.ID), cmp.Or(r.Model, d.reply.Model)
	d.reply.Usage = events.Usage{Input: r.Usage.Input, Output: r.Usage.Output, Cached: r.Usage.Details.Cached}
	if !d.itemsDone {
		for i, raw := range r.Output {
			if err := d.complete(d.at(i), raw); err != nil {
				return err
			}
		}
	}
	switch {
	case provider.Present(r.Error):
		return provider.Failure(0, r.Error)
	case r.Status == "incomplete" && r.Incomplete.Reason == "content_filter":
		d.reply.Finish = events.FinishRefused
	case r.Status == "incomplete":
		d.reply.Finish = cmp.Or(d.reply.Finish, events.FinishLength)
	case r.Status != "completed" && r.Status != "":
		return &events.Failure{Kind: events.KindServer, Retryable: true, Message: "the response ended with the status " + r.Status}
	}
	return nil
}

func (d *decoder) End() error {
	if !d.ended {
		return provider.ErrCut
	}
	return d.keepLayout()
}
