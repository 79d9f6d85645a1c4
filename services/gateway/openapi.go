package gateway

import (
	"encoding/json/jsontext"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/internal/openapi"
	"github.com/reel/reel/internal/version"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func (g *Gateway) getOpenAPI(r *request) error { return respond(r.w, http.StatusOK, g.document()) }

func (g *Gateway) document() *openapi.Document {
	types := openapi.NewTypes()
	types.Enum(events.Running, events.Waiting, events.Completed, events.Failed, events.Cancelled, events.Erased)
	types.Enum(events.ModeQueue, events.ModeSteer, events.ModeInterrupt, events.ModeReject)
	document := openapi.New(openapi.Info{
		Title: "reel", Version: version.String(), Description: "Sessions of LLM agents, each a log that can be replayed.",
	}, types)
	for _, route := range g.routes() {
		document.Add(route.pattern, strings.Fields(route.roles.Join(" ")), route.operation(types))
	}
	describePayloads(types, document.Components.Schemas["Event"])
	return document
}

func (rt *route) operation(types *openapi.Types) *openapi.Operation {
	content := func(t reflect.Type) map[string]openapi.Media {
		if t == nil {
			return map[string]openapi.Media{}
		}
		return map[string]openapi.Media{jsonType: {Schema: types.Of(t)}}
	}
	refusal := reflect.TypeFor[protocol.Verdict]()
	if rt.openAI {
		refusal = reflect.TypeFor[completions.ChatRefusal]()
	}
	operation := &openapi.Operation{ID: rt.name, Summary: rt.summary, Responses: map[string]openapi.Body{
		"200":     {Description: "Done.", Content: content(rt.answer)},
		"default": {Description: "Refused or failed.", Content: content(refusal)},
	}}
	for _, p := range pathParams {
		if strings.Contains(rt.pattern, "{"+p.Name+"}") {
			operation.Parameters = append(operation.Parameters, p)
		}
	}
	operation.Parameters = append(operation.Parameters, rt.params...)
	if rt.body != nil {
		operation.Body = &openapi.Body{Required: !rt.optionalBody, Content: content(rt.body)}
	}
	if rt.accepts {
		operation.Responses["202"] = openapi.Body{Description: "On disk, and not waited for.", Content: content(rt.answer)}
	}
	for _, f := range rt.forms {
		operation.Responses["200"].Content[f.mediaType] = f.media(types)
	}
	return operation
}

func (f form) media(types *openapi.Types) openapi.Media {
	if f.mediaType == jsonType {
		return openapi.Media{Schema: &openapi.Schema{Type: "object"}}
	}
	media := openapi.Media{Schema: &openapi.Schema{Type: "string"}}
	if len(f.items) > 0 {
		media.Item = &openapi.Schema{}
	}
	for _, item := range f.items {
		media.Item.AnyOf = append(media.Item.AnyOf, types.Of(item))
	}
	return media
}

// event is the shape of a line of the log, which is sent as it is stored.
type event struct {
	V         int            `json:"v"`
	SessionID string         `json:"session_id"`
	Seq       uint64         `json:"seq"`
	Time      time.Time      `json:"ts"`
	Type      string         `json:"type"`
	Actor     string         `json:"actor"`
	Cause     uint64         `json:"cause" jsonschema:"The seq of the event that it answers, or 0."`
	TraceID   string         `json:"trace_id"`
	Input     bool           `json:"input,omitzero" jsonschema:"It arrived from outside. All other events are decisions."`
	More      bool           `json:"more,omitzero" jsonschema:"The next event was committed with it."`
	Ignorable bool           `json:"ignorable,omitzero" jsonschema:"Its type is a plugin's own."`
	Payload   jsontext.Value `json:"payload" jsonschema:"Its shape depends on the type."`
	Hash      string         `json:"hash"`
}

// describePayloads adds to an event's schema the payload that goes with each type.
func describePayloads(types *openapi.Types, event *openapi.Schema) {
	for _, kind := range events.Types() {
		event.AllOf = append(event.AllOf, &openapi.Schema{
			If:   &openapi.Schema{Properties: map[string]*openapi.Schema{"type": {Const: new(any(kind))}}},
			Then: &openapi.Schema{Properties: map[string]*openapi.Schema{"payload": types.Of(kind.Payload())}},
		})
	}
}
