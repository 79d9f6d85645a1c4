package gateway

import (
	"cmp"
	"net/http"
	"reflect"

	"github.com/reel/reel/internal/access"
)

// route is one call of the API.
type route struct {
	pattern, name, summary string
	// A token needs one of the roles.
	roles access.Roles
	endpoint
	params parameters
	// forms lists what it may send besides its endpoint's JSON.
	forms []form
	// accepts says that it answers 202 unless it is asked to wait.
	accepts bool
	// optionalBody says that it can do without its body.
	optionalBody bool
	// openAI says that its errors are in OpenAI's form.
	openAI bool
}

// request is an authenticated request, with the means to answer it.
type request struct {
	*http.Request
	w     http.ResponseWriter
	actor string
	// status is that of a JSON answer, if not 200.
	status int
}

func (r *request) session() string { return r.PathValue("id") }

// endpoint is a handler with the types of its JSON, which are nil where it has none.
type endpoint struct {
	// serve writes a response, or returns an error for one to be written from.
	serve        func(*request) error
	body, answer reflect.Type
}

// none is the body of a call that reads none.
type none struct{}

// typed makes an endpoint that decodes a Body and encodes an Answer. The document is
// derived from the same two types. A nil answer means that one of the route's forms was sent.
func typed[Body, Answer any](handle func(*request, *Body) (*Answer, error)) endpoint {
	e := endpoint{answer: reflect.TypeFor[Answer]()}
	if t := reflect.TypeFor[Body](); t != reflect.TypeFor[none]() {
		e.body = t
	}
	e.serve = func(r *request) error {
		var body Body
		if e.body != nil {
			if err := r.decode(&body); err != nil {
				return err
			}
		}
		answer, err := handle(r, &body)
		if err != nil || answer == nil {
			return err
		}
		return respond(r.w, cmp.Or(r.status, http.StatusOK), answer)
	}
	return e
}

// raw makes an endpoint that always sends one of its route's forms.
func raw(serve func(*request) error) endpoint { return endpoint{serve: serve} }

// The media types.
const (
	jsonType    = "application/json"
	jsonLines   = "application/x-ndjson"
	eventStream = "text/event-stream"
)

// form is a body that a handler writes by itself.
type form struct {
	mediaType string
	// items holds the types of a stream's lines or events.
	items []reflect.Type
}

var csvForm = form{mediaType: "text/csv"}

func streamOf(mediaType string, examples ...any) form {
	f := form{mediaType: mediaType}
	for _, example := range examples {
		f.items = append(f.items, reflect.TypeOf(example))
	}
	return f
}
