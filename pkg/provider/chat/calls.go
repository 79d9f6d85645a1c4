package chat

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"github.com/reel/reel/pkg/provider"
)

// callFragment is a piece of a tool call. Any member may be missing, empty or repeated.
type callFragment struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content"`
}

// readCall adds a fragment to the latest call of its index, unless it begins another.
func (d *decoder) readCall(f *callFragment, whole bool) (err error) {
	call := d.calls[f.Index]
	switch {
	case whole:
		call = d.reply.AddCall(f.ID, f.Function.Name)
	case call == nil:
		call = d.open(f, "")
	case f.follows(call):
		call = d.open(f, call.Name)
	case call.ID == "" || call.Name == "":
		call.ID, call.Name = cmp.Or(call.ID, f.ID), cmp.Or(call.Name, f.Function.Name)
		d.reply.Charge(len(f.ID) + len(f.Function.Name))
	}
	d.reply.AddArguments(call, f.Function.Arguments)
	if provider.Present(f.ExtraContent) {
		d.reply.Charge(len(f.ExtraContent))
		call.Opaque, err = d.reply.Keep(f.ExtraContent)
	}
	return err
}

func (d *decoder) open(f *callFragment, lastName string) *provider.Call {
	if d.calls == nil {
		d.calls = map[int]*provider.Call{}
	}
	call := d.reply.AddCall(f.ID, cmp.Or(f.Function.Name, lastName))
	d.calls[f.Index] = call
	return call
}

// follows reports whether f begins a new call under the index that call had.
func (f *callFragment) follows(call *provider.Call) bool {
	if differ(f.ID, call.ID) || differ(f.Function.Name, call.Name) {
		return true
	}
	// With no id to tell them apart, an object that starts after a whole one is another call's.
	before := strings.TrimSpace(call.Arguments())
	if !bytes.HasPrefix(f.Function.Arguments, []byte(`"{`)) || !strings.HasSuffix(before, "}") {
		return false
	}
	// It is not if the first was a placeholder, or the second repeats it: that would run a call
	// that the model never made.
	var next provider.Text
	placeholder := before == "{}" && (f.ID != "" || f.Function.Name == "")
	repeat := f.ID != "" && next.Add(f.Function.Arguments) == before
	return !placeholder && !repeat && jsontext.Value(before).IsValid()
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// dropEmptyCalls removes what began as a call and never got a name or arguments.
// A signature that came that way belongs to the call before it.
func (d *decoder) dropEmptyCalls() {
	var kept []*provider.Call
	for _, call := range d.reply.Calls {
		if call.Name != "" || call.Arguments() != "" {
			kept = append(kept, call)
		} else if last := len(kept) - 1; last >= 0 && kept[last].Opaque.Data == nil {
			kept[last].Opaque = call.Opaque
		}
	}
	d.reply.Calls = kept
}
