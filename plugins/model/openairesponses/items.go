package openairesponses

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
)

// item is one element of a response's output.
type item struct {
	Type string `json:"type"`
	label
	Status    string         `json:"status"`
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Content   []content      `json:"content"`
	Summary   []content      `json:"summary"`
	Encrypted jsontext.Value `json:"encrypted_content"`
}

type content struct {
	Text     jsontext.Value `json:"text"`
	Refusal  jsontext.Value `json:"refusal"`
	Logprobs jsontext.Value `json:"logprobs"`
}

// arriving is what is known of an item so far.
type arriving struct {
	kind string
	label
	// size counts the text or reasoning that the item has given.
	size        int
	inParagraph bool
	hasLogprobs bool
	call        *provider.Call
	// reasoning is the whole item, if it can be sent back.
	reasoning jsontext.Value
}

func (d *decoder) at(index int) *arriving {
	a := d.byIndex[index]
	if a == nil {
		a = &arriving{}
		d.byIndex[index], d.items = a, append(d.items, a)
		d.reply.Charge(0)
	}
	return a
}

func (d *decoder) call(a *arriving) *provider.Call {
	if a.call == nil {
		a.call = d.reply.AddCall("", "")
	}
	return a.call
}

func (d *decoder) addText(a *arriving, fragment jsontext.Value) {
	a.kind = "message"
	a.size += d.reply.AddText(fragment)
}

func (d *decoder) addLogprobs(a *arriving, list jsontext.Value) {
	a.hasLogprobs = d.reply.AddLogprobs(list) || a.hasLogprobs
}

func (d *decoder) addReasoning(a *arriving, fragment jsontext.Value) {
	if !a.inParagraph && !provider.Blank(fragment) {
		d.reply.BreakReasoning()
		a.inParagraph = true
	}
	a.size += d.reply.AddReasoning(fragment)
}

// begin takes what names an item.
func (d *decoder) begin(a *arriving, raw jsontext.Value) (*item, error) {
	var it item
	if err := provider.Unmarshal(raw, &it); err != nil {
		return nil, err
	}
	a.kind, a.label = it.Type, it.label
	d.reply.Charge(len(it.Type) + len(it.ID) + len(it.Phase) + len(it.CallID) + len(it.Name))
	if it.Type == "function_call" {
		call := d.call(a)
		call.ID, call.Name = cmp.Or(it.CallID, call.ID), cmp.Or(it.Name, call.Name)
	}
	return &it, nil
}

// complete takes a whole item, whose content may or may not have come as deltas.
func (d *decoder) complete(a *arriving, raw jsontext.Value) error {
	it, err := d.begin(a, raw)
	if err != nil {
		return err
	}
	streamed, hadLogprobs := a.size > 0, a.hasLogprobs
	switch it.Type {
	case "function_call":
		if !provider.Blank(it.Arguments) {
			d.reply.SetArguments(a.call, it.Arguments)
		}
		if it.Status == "incomplete" {
			d.reply.Finish = cmp.Or(d.reply.Finish, events.FinishLength)
		}
	case "message":
		for _, part := range it.Content {
			if !provider.Blank(part.Refusal) {
				d.reply.Finish, part.Text = events.FinishRefused, part.Refusal
			}
			if !streamed {
				d.addText(a, part.Text)
			}
			if !hadLogprobs {
				d.addLogprobs(a, part.Logprobs)
			}
		}
	case "reasoning":
		for _, part := range slices.Concat(it.Content, it.Summary) {
			if a.inParagraph = false; !streamed {
				d.addReasoning(a, part.Text)
			}
		}
		// An item that is only an id refers to a stored response, and nothing is stored.
		if !provider.Blank(it.Encrypted) || len(it.Content) > 0 {
			a.reasoning = raw
			d.reply.Charge(len(raw))
		}
	}
	return nil
}

// keepLayout records the items' order and labels, if the next request needs them.
func (d *decoder) keepLayout() (err error) {
	hasReasoning := slices.ContainsFunc(d.items, func(a *arriving) bool { return a.reasoning != nil })
	hasPhase := slices.ContainsFunc(d.items, func(a *arriving) bool { return a.Phase != "" })
	if !hasReasoning && !hasPhase {
		return nil
	}
	var layout []provider.Part
	linked := false // an id without the reasoning that it is tied to is refused
	for _, a := range d.items {
		part := provider.Part{Kind: provider.PartCall}
		switch {
		case a.kind == "reasoning":
			if linked = a.reasoning != nil; linked {
				layout = append(layout, provider.Part{Kind: provider.PartState, Data: a.reasoning})
			}
			continue
		case a.kind == "message" && a.size > 0:
			part = provider.Part{Kind: provider.PartText, Size: a.size}
		case a.call == nil:
			continue
		}
		if !linked {
			a.ID = ""
		}
		kept, err := d.reply.Keep(a.label)
		if err != nil {
			return err
		}
		part.Data = kept.Data
		layout = append(layout, part)
	}
	d.reply.Opaque, err = d.reply.Keep(layout)
	return err
}
