package gateway

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/openapi"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/protocol"
)

type parameters []openapi.Parameter

var (
	waitParam      = inQuery("wait", "boolean", "Answer once the turn has ended or waits for a person.")
	snapshotParam  = inQuery("from_snapshot", "boolean", "Start at the latest snapshot.")
	messageParam   = inQuery("message", "integer", "The seq of a user message.")
	limitParam     = inQuery("limit", "integer", "The most rows to return.")
	formatParam    = inQuery("format", "string", "Either json or csv.")
	byParam        = inQuery("by", "string", "What to group by, with commas between: user, agent, model, day or label:NAME.")
	typeParam      = inQuery("type", "string", "The types of event to send, with commas between.")
	afterSeqParam  = inQuery("after", "integer", "Skip the events up to this seq.")
	afterIDParam   = inQuery("after", "integer", "Resume after this id.")
	afterPageParam = inQuery("after", "string", "The next of the page before.")

	keyParam    = inHeader("Idempotency-Key", "A repeat with the same key adds nothing.")
	resumeParam = inHeader("Last-Event-ID", "Resume a stream after this id, on any gateway.")
	traceParam  = inHeader("traceparent", "The W3C trace that the turn continues.")

	pathParams = parameters{
		newParam("path", "id", "string", "The session's id: 1 to 128 letters, digits, - or _."),
		newParam("path", "seq", "integer", "The seq of a model_request."),
		newParam("path", "model", "string", "An agent's name."),
	}
)

func newParam(in, name, kind, description string) openapi.Parameter {
	return openapi.Parameter{Name: name, In: in, Description: description, Required: in == "path", Schema: &openapi.Schema{Type: kind}}
}

func inQuery(name, kind, description string) openapi.Parameter {
	return newParam("query", name, kind, description)
}

func inHeader(name, description string) openapi.Parameter {
	return newParam("header", name, "string", description)
}

// filters returns the parameters that pick sessions, and then the others.
func filters(others ...openapi.Parameter) (all parameters) {
	for _, filter := range client.Filters {
		all = append(all, inQuery(filter.Name, "string", "Only "+filter.Usage+"."))
	}
	return append(all, others...)
}

// check refuses a query parameter that would be passed over, since a misspelt or empty filter would pick every session.
func (ps parameters) check(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	var known []string
	for _, p := range ps {
		if p.In == "query" {
			known = append(known, p.Name)
		}
	}
	given, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "the query cannot be read: %.200v", err)
	}
	for name, values := range given {
		switch {
		case !slices.Contains(known, name):
			return protocol.Errorf(protocol.CodeInvalid, "this call has no parameter %.40q%s", name, suggest.Hint(name, known))
		case slices.Contains(values, "") && name != afterPageParam.Name: // a loop over pages starts with no place
			return protocol.Errorf(protocol.CodeInvalid, "the parameter %s is empty: give it a value, or leave it out", name)
		case len(values) > 1 && name != byParam.Name && name != typeParam.Name:
			return protocol.Errorf(protocol.CodeInvalid, "the parameter %s is given more than once", name)
		}
	}
	return nil
}

// query parses a query parameter. An absent one is the zero value.
func (r *request) query[T any](p openapi.Parameter, parse func(string) (T, error)) (value T, err error) {
	if text := r.URL.Query().Get(p.Name); text != "" {
		if value, err = parse(text); err != nil {
			err = protocol.Errorf(protocol.CodeInvalid, "%s cannot be %.40q", p.Name, text)
		}
	}
	return value, err
}
