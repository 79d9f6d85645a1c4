// Package gateway is the HTTP API. It holds no state, so any replica can serve any session.
// docs/http-api.md is its reference.
package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Name is the service's name.
const Name = "gateway"

// Gateway serves everything under /v1.
type Gateway struct {
	Client *client.Client
	Tokens []Token
	Logger *slog.Logger
	// Closing ends when the process starts to shut down. Event streams then end, for their clients to resume elsewhere.
	Closing context.Context
}

// endpoint writes a response, or returns an error for one to be written from.
type endpoint func(w http.ResponseWriter, r *request) error

// request is an authenticated request.
type request struct {
	*http.Request
	actor string
}

func (r *request) session() string { return r.PathValue("id") }

// Handler returns the API's handler.
func (g *Gateway) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, route := range map[string]struct {
		handle endpoint
		roles  Roles // a token needs one of them
	}{
		"GET /v1/sessions":                {g.listSessions, Operator | Auditor},
		"GET /v1/usage":                   {g.getUsage, Operator | Auditor},
		"GET /v1/failures":                {g.getFailures, Operator | Auditor},
		"GET /v1/tail":                    {g.getTail, Operator | Auditor},
		"GET /v1/sessions/{id}":           {g.getSession, AllRoles},
		"GET /v1/sessions/{id}/events":    {g.getEvents, AllRoles},
		"POST /v1/sessions/{id}/messages": {traced(g.postMessage), Client | Operator},
		"POST /v1/sessions/{id}/cancel":   {g.cancel, Client | Operator},
		"POST /v1/sessions/{id}/feedback": {g.feedback, Client | Operator},
		"POST /v1/sessions/{id}/approve":  {g.judge(true), Operator},
		"POST /v1/sessions/{id}/deny":     {g.judge(false), Operator},
		"POST /v1/sessions/{id}/resolve":  {g.resolve, Operator},
		"POST /v1/sessions/{id}/replay":   {g.replay, Auditor},
		"/":                               {notFound, AllRoles},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			actor, err := g.authorize(r, route.roles)
			if err = cmp.Or(err, checkQuery(r)); err == nil {
				err = route.handle(w, &request{r, actor})
			}
			if err != nil {
				g.fail(w, r, err)
			}
		})
	}
	return mux
}

// checkQuery refuses a parameter that no call has, since a misspelt filter would pick every session.
func checkQuery(r *http.Request) error {
	known := []string{"after", "by", "format", "from_snapshot", "limit", "type", "wait"}
	for _, filter := range client.Filters {
		known = append(known, filter.Name)
	}
	for name := range r.URL.Query() {
		if !slices.Contains(known, name) {
			return protocol.Errorf(protocol.CodeInvalid, "there is no parameter %.40q%s", name, suggest.Hint(name, known))
		}
	}
	return nil
}

func notFound(_ http.ResponseWriter, r *request) error {
	return protocol.Errorf(protocol.CodeNotFound, "there is no %s %.200s", r.Method, r.URL.EscapedPath())
}

var statuses = map[protocol.Code]int{
	protocol.CodeInvalid:      http.StatusBadRequest,
	protocol.CodeUnauthorized: http.StatusUnauthorized,
	protocol.CodeForbidden:    http.StatusForbidden,
	protocol.CodeNotFound:     http.StatusNotFound,
	protocol.CodeConflict:     http.StatusConflict,
	protocol.CodeClosed:       http.StatusConflict,
	protocol.CodeTooLarge:     http.StatusRequestEntityTooLarge,
	protocol.CodeOverloaded:   http.StatusTooManyRequests,
	protocol.CodeCorrupt:      http.StatusInternalServerError,
	protocol.CodeUnavailable:  http.StatusServiceUnavailable,
}

func (g *Gateway) fail(w http.ResponseWriter, r *http.Request, err error) {
	verdict := protocol.Refuse(err)
	status := statuses[verdict.Error.Code]
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		g.Logger.Warn("a request failed", "call", r.Pattern, "session", r.PathValue("id"), "error", err)
	}
	_ = respond(w, status, verdict)
}

func respond(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body, json.Deterministic(true))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a client that has gone needs no answer
	return nil
}

// maxBody allows for the largest message with every byte escaped.
const maxBody = 6*events.MaxValue + 1<<20

// decode reads a JSON body. An empty one leaves body as it is.
func decode[T any](w http.ResponseWriter, r *request, body *T) error {
	tooLarge := protocol.Errorf(protocol.CodeTooLarge, "the message is %v", events.ErrTooLarge)
	if r.ContentLength > maxBody {
		return tooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), body, json.RejectUnknownMembers(true))
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return protocol.Errorf(protocol.CodeInvalid, "the body has an unknown member %.100q", semantic.JSONPointer.LastToken())
	} else if ok && semantic.JSONPointer != "" {
		return protocol.Errorf(protocol.CodeInvalid, "the body's %.100q has the wrong type: it must be %s", semantic.JSONPointer[1:], describe(semantic.GoType))
	} else if ok {
		return protocol.Errorf(protocol.CodeInvalid, "the body must be a JSON object")
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "the body is not valid JSON: %v", err)
	}
	return nil
}

// describe names the type of a body's member in the words of JSON.
func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Uint64:
		return "a seq"
	case kind == reflect.Float64:
		return "a number"
	}
	return "an object"
}
