package chat

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/provider"
)

// detail is a fragment of OpenRouter's reasoning_details.
type detail struct {
	Type    string         `json:"type"`
	Index   int            `json:"index"`
	Text    jsontext.Value `json:"text"`
	Summary jsontext.Value `json:"summary"`
	// Rest holds the signature, the encrypted data and whatever else must go back.
	Rest map[string]jsontext.Value `json:",embed"`
}

// block is the fragments of one detail, merged.
type block struct {
	Type    string                    `json:"type"`
	Index   int                       `json:"index"`
	Text    string                    `json:"text,omitzero"`
	Summary string                    `json:"summary,omitzero"`
	Rest    map[string]jsontext.Value `json:",embed"`

	text, summary provider.Text
}

// details merges fragments, since a text and its signature arrive apart and must go back together.
type details []*block

func (d *details) add(reply *provider.Reply, f *detail) {
	if len(*d) == 0 || !(*d)[len(*d)-1].takes(f) {
		*d = append(*d, &block{Type: f.Type, Index: f.Index, Rest: map[string]jsontext.Value{}})
		reply.Charge(len(f.Type))
	}
	last := (*d)[len(*d)-1]
	reply.Charge(len(last.text.Add(f.Text)) + len(last.summary.Add(f.Summary)))
	for name, value := range f.Rest {
		if provider.Blank(last.Rest[name]) && provider.Present(value) {
			last.Rest[name] = value
			reply.Charge(len(name) + len(value))
		}
	}
}

// takes reports whether f continues b. Encrypted data comes whole, and a signature ends a text.
func (b *block) takes(f *detail) bool {
	signed := !provider.Blank(b.Rest["signature"]) && !provider.Blank(f.Text)
	return b.Type == cmp.Or(f.Type, b.Type) && b.Index == f.Index && provider.Blank(b.Rest["data"]) && !signed
}

func (d details) join(reply *provider.Reply) (jsontext.Value, error) {
	if len(d) == 0 {
		return nil, nil
	}
	for _, b := range d {
		b.Text, b.Summary = b.text.String(), b.summary.String()
	}
	kept, err := reply.Keep(d)
	return kept.Data, err
}
