package provider

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// maxKept bounds what a reply holds besides its text, reasoning and arguments. It is above
// events.MaxValue because signed reasoning is kept a second time.
const maxKept = 2 * events.MaxValue

// ErrCut reports a stream that ended before its last event.
var ErrCut = &events.Failure{Kind: events.KindNetwork, Retryable: true, Message: "the reply was cut off before its end"}

var errTooLarge = &events.Failure{Kind: events.KindTooLarge, Message: fmt.Sprintf("the reply is %v", events.ErrTooLarge)}

// Reply gathers a response as it arrives.
type Reply struct {
	ID, Model string
	Usage     events.Usage
	// Finish need only be set for a reply that was cut off by length or refused.
	Finish events.Finish
	Opaque events.Opaque
	Calls  []*Call

	text, reasoning Text
	logprobs        jsontext.Value
	size, kept      int
	format          string
	emit            func(plugin.Delta)
	unshown         plugin.Delta
	streamed        bool
}

// Call is a tool call that is still arriving.
type Call struct {
	ID, Name  string
	Opaque    events.Opaque
	arguments Text
}

// Arguments returns the arguments so far.
func (c *Call) Arguments() string { return c.arguments.String() }

// AddText appends a fragment of the answer, and returns the bytes of text that it added.
func (r *Reply) AddText(fragment jsontext.Value) int {
	return r.show(plugin.Delta{Text: r.text.Add(fragment)})
}

// AddReasoning appends a fragment of the reasoning, and returns the bytes of text that it added.
func (r *Reply) AddReasoning(fragment jsontext.Value) int {
	return r.show(plugin.Delta{Reasoning: r.reasoning.Add(fragment)})
}

// BreakReasoning starts a new paragraph, if there is reasoning before it.
func (r *Reply) BreakReasoning() {
	if text := r.reasoning.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		r.AddReasoning(jsontext.Value(`"\n\n"`))
	}
}

func (r *Reply) show(delta plugin.Delta) int {
	size := len(delta.Text) + len(delta.Reasoning)
	r.size += size
	if r.streamed && size > 0 && r.size <= events.MaxValue {
		if !r.unshown.Join(delta) {
			r.flush()
			r.unshown = delta
		}
	}
	return size
}

// flush emits the fragments that arrived together as one delta.
func (r *Reply) flush() {
	if r.unshown != (plugin.Delta{}) {
		r.emit(r.unshown)
		r.unshown = plugin.Delta{}
	}
}

// AddCall starts a tool call.
func (r *Reply) AddCall(id, name string) *Call {
	call := &Call{ID: id, Name: name}
	r.Calls = append(r.Calls, call)
	r.Charge(len(id) + len(name))
	return call
}

// AddArguments appends a fragment of a call's arguments.
func (r *Reply) AddArguments(call *Call, fragment jsontext.Value) {
	r.size += len(call.arguments.Add(fragment))
}

// SetArguments replaces a call's arguments with their final value.
func (r *Reply) SetArguments(call *Call, arguments jsontext.Value) {
	r.size -= call.arguments.whole.Len()
	call.arguments = Text{}
	r.AddArguments(call, arguments)
}

// AddLogprobs appends the elements of a JSON array to the reply's list, and says whether it had any.
func (r *Reply) AddLogprobs(list jsontext.Value) bool {
	if list.Kind() != '[' {
		return false
	}
	elements := bytes.TrimSpace(list[1 : len(list)-1])
	if len(elements) == 0 {
		return false
	}
	if r.logprobs == nil {
		r.logprobs = append(r.logprobs, '[')
	} else {
		r.logprobs[len(r.logprobs)-1] = ','
	}
	r.logprobs = append(append(r.logprobs, elements...), ']')
	r.Charge(len(elements))
	return true
}

// Charge counts one more thing of size bytes that a decoder holds on to, so that no stream
// can take memory without bound.
func (r *Reply) Charge(size int) { r.kept += 32 + size }

// Keep turns v into provider state, which Writer.Restore reads when the reply has become history.
func (r *Reply) Keep(v any) (events.Opaque, error) {
	data, err := json.Marshal(v, storable)
	if err != nil {
		return events.Opaque{}, Malformed(err.Error())
	}
	return events.Opaque{Format: r.format, Data: data}, nil
}

func (r *Reply) checkSize() error {
	if r.size > events.MaxValue || r.kept > maxKept {
		return errTooLarge
	}
	return nil
}

// end checks that a reply which has all arrived can be stored.
func (r *Reply) end() error {
	if err := r.checkSize(); err != nil || r.logprobs == nil {
		return err
	}
	kept, err := r.Keep(r.logprobs)
	r.logprobs = kept.Data
	return err
}

// response returns the whole reply, or what had arrived of a failed one.
func (r *Reply) response(whole bool) events.ModelResponse {
	response := events.ModelResponse{ID: r.ID, Model: r.Model, Usage: r.Usage}
	if r.checkSize() != nil {
		return response
	}
	response.Text, response.Reasoning = r.text.String(), r.reasoning.String()
	for _, call := range r.Calls {
		response.Calls = append(response.Calls, events.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments(), Opaque: call.Opaque})
	}
	if whole {
		response.Finish, response.Opaque, response.Logprobs = r.Finish, r.Opaque, r.logprobs
		Settle(&response)
	}
	return response
}

// Settle sets why a whole response ended. The calls present decide, since servers say "stop" with
// calls too. A cut or refused response stays so: its empty arguments may not be meant as none.
func Settle(response *events.ModelResponse) {
	switch {
	case response.Finish == events.FinishLength || response.Finish == events.FinishRefused:
	case len(response.Calls) == 0:
		response.Finish = events.FinishStop
	default:
		response.Finish = events.FinishToolCalls
		for i := range response.Calls {
			if call := &response.Calls[i]; strings.TrimSpace(call.Arguments) == "" {
				call.Arguments = "{}"
			}
		}
	}
}
