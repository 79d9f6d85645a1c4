package provider

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/reel/reel/pkg/events"
)

// Writer builds a request body. It keeps its first error, so a Codec need not check for any.
type Writer struct {
	buf []byte
	err error
}

// Raw writes JSON syntax as it is.
func (w *Writer) Raw(syntax string) { w.buf = append(w.buf, syntax...) }

// Value writes v as compact JSON.
func (w *Writer) Value(v any) {
	buf := bytes.NewBuffer(w.buf)
	w.Check(json.MarshalWrite(buf, v, storable))
	w.buf = buf.Bytes()
}

// Element writes v as the next element of an open array.
func (w *Writer) Element(v any) {
	if w.buf[len(w.buf)-1] != '[' {
		w.Raw(",")
	}
	w.Value(v)
}

// Unclosed writes the object v without its closing brace.
func (w *Writer) Unclosed(v any) {
	w.Value(v)
	w.buf = bytes.TrimSuffix(w.buf, []byte("}"))
}

// Bytes returns what has been written. It must not be changed.
func (w *Writer) Bytes() []byte { return w.buf }

// Check fails the request if err is not nil.
func (w *Writer) Check(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Restore reads into v the state that an instance of the same format kept, and says whether there was any.
func (w *Writer) Restore(state events.Opaque, format string, v any) bool {
	if state.Format == "" || state.Format != format {
		return false
	}
	w.Check(json.Unmarshal(state.Data, v))
	return true
}

// Arguments returns a call's arguments for a request's history. Strict servers refuse
// anything but a JSON object, so cut or malformed arguments become an empty one.
func Arguments(call *events.Call) string {
	if value := jsontext.Value(call.Arguments); value.Kind() != '{' || !value.IsValid() {
		return "{}"
	}
	return call.Arguments
}

// Schema returns a tool's parameters, for the formats in which every tool needs some.
func Schema(tool *events.ToolSpec) jsontext.Value {
	if len(tool.Parameters) == 0 {
		return jsontext.Value(`{"type":"object","properties":{}}`)
	}
	return tool.Parameters
}
