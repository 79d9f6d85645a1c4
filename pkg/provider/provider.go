// Package provider holds what model adapters share: the HTTP exchange, server-sent events,
// error classification, and request bodies that grow with a conversation.
//
// An adapter supplies a Codec for its wire format. A Model built from it makes one attempt per
// call, and Adapter.Render rebuilds any body that it sent, through the same Codec.
package provider

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Adapter describes one model plugin.
type Adapter struct {
	Name    string
	Version string
	Summary string
	// Codec starts a conversation. What it writes must follow from the params and the context alone.
	Codec func(Params) Codec
}

// Params is everything but the context that shapes a request body. It is logged with each response.
type Params struct {
	// Head is a JSON object of the members that come before the context.
	Head jsontext.Value `json:"head"`
	// Format is the events.Opaque format that the instance writes, and the only one that it sends back.
	Format string `json:"format,omitzero"`
	// Variant is the adapter's own.
	Variant string `json:"variant,omitzero"`
	// Blind has text stand for every image, and BlindTo for those in that many of the first messages.
	Blind   bool `json:"blind,omitzero"`
	BlindTo int  `json:"blind_to,omitzero"`
}

// Codec writes one conversation in a wire format, each message once, and reads the replies to it.
type Codec interface {
	// Open writes the members that follow the head, up to the first message.
	Open(w *Writer, system string, tools []events.ToolSpec)
	// Message writes the next message.
	Message(w *Writer, m *events.Message)
	// Tail returns the bytes that would end the body now. More messages may still follow.
	Tail() string
	// Decoder reads the reply to the messages so far into reply.
	Decoder(reply *Reply) Decoder
}

// Decoder reads one reply, either from events or whole.
type Decoder interface {
	// Event takes the data of one streamed event, and says whether it was the last.
	Event(data []byte) (last bool, err error)
	// Whole takes a reply that was not streamed.
	Whole(body []byte) error
	// End completes the reply, or returns ErrCut if more should have come.
	End() error
}

// Define makes the factory of an adapter whose settings are S.
func Define[S any, M plugin.Model](a Adapter, init func(plugin.Env, S) (M, error)) plugin.Factory {
	factory := plugin.Define(plugin.Manifest{Name: a.Name, Version: a.Version, Kind: plugin.KindModel, Summary: a.Summary}, init)
	factory.Render = a.Render
	return factory
}

// Render rebuilds the body of a recorded request.
func (a Adapter) Render(sent events.Sent, context events.Context) ([]byte, error) {
	var params Params
	if err := json.Unmarshal([]byte(sent.Params), &params); err != nil || params.Head.Kind() != '{' {
		return nil, fmt.Errorf("%s %s cannot read the params of a request made by %s %s", a.Name, a.Version, sent.Adapter, sent.Version)
	}
	body, err := a.newDraft(params, &context).extend(context.Messages)
	return body.data, err
}

// Model is a plugin.Model that speaks HTTP.
type Model struct {
	adapter  Adapter
	endpoint *Endpoint
	params   Params
	sent     events.Sent
}

// Model makes an instance that posts to endpoint.
func (a Adapter) Model(endpoint *Endpoint, params Params) (*Model, error) {
	params.Blind = endpoint.blind
	text, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	return &Model{a, endpoint, params, events.Sent{Adapter: a.Name, Version: a.Version, Params: string(text)}}, nil
}

// Generate implements plugin.Model.
func (m *Model) Generate(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	draft, _ := call.Memo.Value.(*draft)
	if draft == nil || draft.messages > len(call.Messages) {
		draft = m.adapter.newDraft(m.params, &call.Context)
		call.Memo.Value = draft
	}
	body, err := draft.extend(call.Messages)
	if err != nil {
		call.Memo.Value = nil
		return events.ModelResponse{}, &events.Failure{Kind: events.KindInvalidRequest, Message: "cannot encode the request: " + err.Error()}
	}

	reply := &Reply{format: m.params.Format, emit: call.Emit}
	err = m.endpoint.exchange(ctx, body, draft.codec.Decoder(reply), reply)
	response := reply.response(err == nil)
	response.Request = m.sent
	if response.Request.SHA256 = body.sha256; draft.params.BlindTo > 0 {
		params, _ := json.Marshal(draft.params) // Model has encoded all but that number
		response.Request.Params = string(params)
	}
	if err == nil {
		return response, nil
	}
	failure := m.endpoint.failure(ctx, err)
	if draft.pictured && mayBlameImages(failure) {
		// The images stay in the conversation, and would have every later request refused too.
		params := m.params
		params.BlindTo = len(call.Messages)
		call.Memo.Value = m.adapter.newDraft(params, &call.Context)
		failure.Retryable, failure.Message = true, failure.Message+" (the next attempt leaves the images out)"
	}
	return response, failure
}
