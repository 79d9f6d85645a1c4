// Package providertest drives a model plugin in tests as a worker would, against a local server.
package providertest

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Env is an environment with the given variables.
func Env(variables map[string]string) plugin.Env {
	return plugin.Env{Name: "model", Secret: func(name string) string { return variables[name] }}
}

// Failure is a failed attempt as the log holds it. It is data, not an error, so a test that
// looks only at the request need not check it.
type Failure events.Failure

// Session is one conversation with a model.
type Session struct {
	events.Context
	// Deltas is what the latest attempt streamed, and Body is its request as Render rebuilds it.
	Deltas []plugin.Delta
	Body   string

	t       testing.TB
	factory plugin.Factory
	model   plugin.Model
	memo    plugin.Memo
}

// NewSession starts a conversation with an instance made from settings, a JSON object.
func NewSession(t testing.TB, factory plugin.Factory, env plugin.Env, settings string) *Session {
	t.Helper()
	instance, err := factory.New(env, jsontext.Value(settings))
	if err != nil {
		t.Fatal(err)
	}
	return &Session{t: t, factory: factory, model: instance.(plugin.Model)}
}

// Forget resets the memo, as a worker does when the context changes other than by growing.
func (s *Session) Forget() { s.memo = plugin.Memo{} }

// Ask adds a user message and generates a response.
func (s *Session) Ask(text string) (events.ModelResponse, *Failure) {
	s.t.Helper()
	s.Messages = append(s.Messages, events.Message{Role: events.RoleUser, Content: text})
	return s.Generate()
}

// Answer adds the results of the latest calls and generates a response.
func (s *Session) Answer(results ...string) (events.ModelResponse, *Failure) {
	s.t.Helper()
	for i, call := range s.Messages[len(s.Messages)-1].Calls {
		s.Messages = append(s.Messages, events.Message{Role: events.RoleTool, CallID: call.ID, Tool: call.Name, Content: results[i]})
	}
	return s.Generate()
}

// Generate makes one attempt, and adds a response to the conversation. It fails the test unless
// the outcome can be stored, and Render rebuilds valid JSON with the recorded hash.
func (s *Session) Generate() (events.ModelResponse, *Failure) {
	s.t.Helper()
	s.Deltas = nil
	emit := func(delta plugin.Delta) { s.Deltas = append(s.Deltas, delta) }
	response, err := s.model.Generate(s.t.Context(), plugin.ModelCall{Context: s.Context, Emit: emit, Memo: &s.memo})
	failure, classified := err.(*events.Failure) //nolint:errorlint // the contract is the bare type
	if err != nil && !classified {
		s.t.Fatalf("the error is not a failure: %v", err)
	}
	response, failure = store(s.t, response), store(s.t, failure)
	store(s.t, s.Deltas)

	body, err := s.factory.Render(response.Request, s.Context)
	if err != nil || !jsontext.Value(body).IsValid() || fmt.Sprintf("%x", sha256.Sum256(body)) != response.Request.SHA256 {
		s.t.Fatalf("Render does not rebuild the request (error: %v): %.2000s", err, body)
	}
	s.Body = string(body)
	if failure == nil {
		s.remember(response)
	}
	return response, (*Failure)(failure)
}

func (s *Session) remember(response events.ModelResponse) {
	message := events.Message{Role: events.RoleAssistant, Content: response.Text, Reasoning: response.Reasoning, Opaque: response.Opaque}
	for i, call := range response.Calls {
		if call.ID == "" {
			call.ID = fmt.Sprintf("made_up_%d", i)
		}
		message.Calls = append(message.Calls, call)
	}
	s.Messages = append(s.Messages, message)
}

// Streamed returns the latest attempt's deltas, joined.
func (s *Session) Streamed() plugin.Delta {
	var text, reasoning strings.Builder
	for _, delta := range s.Deltas {
		text.WriteString(delta.Text)
		reasoning.WriteString(delta.Reasoning)
	}
	return plugin.Delta{Text: text.String(), Reasoning: reasoning.String()}
}

// Sent fails the test unless the latest request holds each of the parts.
func (s *Session) Sent(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(s.Body, part) {
			s.t.Errorf("the request lacks\n%s\nin\n%s", part, s.Body)
		}
	}
}

// NotSent fails the test if the latest request holds any of the parts.
func (s *Session) NotSent(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if strings.Contains(s.Body, part) {
			s.t.Errorf("the request holds\n%s\nin\n%s", part, s.Body)
		}
	}
}

// store passes a value through JSON, as the log does.
func store[T any](t testing.TB, value T) (stored T) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		t.Fatalf("cannot store a %T: %v", value, err)
	}
	return stored
}

// Serve starts a conversation with a local server that gives the replies in order, then the last
// for ever. A reply is JSON, or else an event stream. Settings are more members of the settings object.
func Serve(t testing.TB, factory plugin.Factory, settings string, replies ...string) *Session {
	t.Helper()
	queue := make(chan string, len(replies))
	for _, reply := range replies {
		queue <- reply
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		reply := replies[len(replies)-1]
		select {
		case reply = <-queue:
		default:
		}
		if !strings.HasPrefix(reply, "{") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	if settings != "" {
		settings = "," + settings
	}
	return NewSession(t, factory, Env(nil), fmt.Sprintf(`{"base_url":%q,"model":"m"%s}`, server.URL, settings))
}

// Stream frames each piece of data as a server-sent event.
func Stream(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }
