package provider_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/openai"
)

const (
	hello      = `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`
	helloDelta = `{"choices":[{"delta":{"content":"hello"}}]}`
)

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func connect(t testing.TB, url string) *providertest.Session {
	return providertest.NewSession(t, openai.Factory(), keys, fmt.Sprintf(`{"base_url":%q,"model":"m"}`, url))
}

func generate(t testing.TB, url string) func(context.Context, plugin.ModelCall) (events.ModelResponse, error) {
	model, err := openai.Factory().New(keys, fmt.Appendf(nil, `{"base_url":%q,"model":"m"}`, url))
	if err != nil {
		t.Fatal(err)
	}
	return model.(plugin.Model).Generate
}

func stream(w http.ResponseWriter, data ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, providertest.Stream(data...))
	w.(http.Flusher).Flush()
}

func TestBodiesArriveAsRendered(t *testing.T) {
	bodies := make(chan string, 1)
	session := connect(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.ContentLength != int64(len(body)) {
			t.Errorf("Content-Length is %d for %d bytes", r.ContentLength, len(body))
		}
		bodies <- string(body)
		fmt.Fprint(w, "\uFEFF\n\n"+hello)
	}).URL)
	for _, size := range []int{1, 5 << 20, 1} {
		if got, failure := session.Ask(strings.Repeat("x", size)); got.Text != "hello" || <-bodies != session.Body || len(session.Deltas) > 0 {
			t.Fatalf("after %d bytes: got %+v, %v", size, got, failure)
		}
	}
}

func TestEarlierMessagesAreEncodedOnce(t *testing.T) {
	bodies := make(chan string, 2)
	ask := generate(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		fmt.Fprint(w, hello)
	}).URL)
	call := plugin.ModelCall{Memo: &plugin.Memo{}}
	for range 2 {
		call.Messages = append(call.Messages, events.Message{Role: events.RoleUser, Content: "first"})
		if _, err := ask(t.Context(), call); err != nil {
			t.Fatal(err)
		}
		call.Messages[0].Content = "read again"
	}
	if first, second := <-bodies, <-bodies; !strings.HasPrefix(second, strings.TrimSuffix(first, "]}")) {
		t.Errorf("%s does not extend %s", second, first)
	}
}

func TestStreamsShareAConnection(t *testing.T) {
	var peers sync.Map
	session := connect(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, true)
		stream(w, helloDelta, "[DONE]")
	}).URL)
	const calls = 20
	for range calls {
		session.Ask("hi")
	}
	connections := 0
	for range peers.Range {
		connections++
	}
	if connections > calls/2 {
		t.Errorf("%d calls took %d connections", calls, connections)
	}
}

func TestAStreamMayStayOpenAfterItsEnd(t *testing.T) {
	session := connect(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		stream(w, helloDelta, "[DONE]")
		<-r.Context().Done()
	}).URL)
	if got, failure := session.Ask("hi"); failure != nil || got.Text != "hello" {
		t.Errorf("got %+v, %v", got, failure)
	}
}

func TestBadAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    events.Failure
	}{
		"redirect": {func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				t.Error("the redirect was followed")
			}
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		}, events.Failure{Kind: events.KindInvalidRequest, Status: 307}},
		"retry after": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		}, events.Failure{Kind: events.KindRateLimit, Retryable: true, Status: 429, RetryAfter: events.Duration(2 * time.Second)}},
		"told not to retry": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Should-Retry", "false")
			http.Error(w, strings.Repeat("é\xff", 1<<20), http.StatusInternalServerError)
		}, events.Failure{Kind: events.KindServer, Status: 500}},
		"web page": {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
			events.Failure{Kind: events.KindServer, Retryable: true}},
		"dropped connection": {func(w http.ResponseWriter, _ *http.Request) {
			stream(w, helloDelta)
			panic(http.ErrAbortHandler)
		}, events.Failure{Kind: events.KindNetwork, Retryable: true}},
		"endless reply": {func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				stream(w, strings.Replace(helloDelta, "hello", strings.Repeat("x", 1<<20), 1))
			}
		}, events.Failure{Kind: events.KindTooLarge}},
	} {
		_, got := connect(t, serve(t, c.handler).URL).Ask("hi")
		if got == nil || got.Message == "" || len(got.Message) > 5000 {
			t.Fatalf("%s: got %.200v", name, got)
		}
		if got.Message = ""; events.Failure(*got) != c.want {
			t.Errorf("%s: got %#v", name, *got)
		}
	}
}

func TestFailuresHoldNoSecrets(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusUnauthorized)
	})
	url := strings.Replace(server.URL, "//", "//me:secret1@", 1) + "?key=secret2"
	session := providertest.NewSession(t, openai.Factory(), keys, `{"model":"m","base_url":"`+url+`","api_key":"secret3","headers":{"X-Key":"secret4"}}`)
	for _, kind := range []events.FailureKind{events.KindAuth, events.KindNetwork} {
		response, failure := session.Ask("hi")
		if logged := strings.ReplaceAll(failure.Message+response.Request.Params, "[redacted]", ""); failure.Kind != kind || strings.Contains(logged, "secret") {
			t.Errorf("got %s: %s", failure.Kind, logged)
		}
		server.Close()
	}
}

func TestCancelAndDeadline(t *testing.T) {
	ask := generate(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		stream(w, helloDelta)
		<-r.Context().Done()
	}).URL)
	cancelled, cancel := context.WithCancel(t.Context())
	defer cancel()
	expired, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	for ctx, want := range map[context.Context]events.FailureKind{cancelled: events.KindCancelled, expired: events.KindTimeout} {
		response, err := ask(ctx, plugin.ModelCall{Memo: &plugin.Memo{}, Emit: func(plugin.Delta) { cancel() }})
		if failure, ok := errors.AsType[*events.Failure](err); !ok || failure.Kind != want || response.Request.SHA256 == "" {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

// A stream that is cut anywhere gives a retryable failure, or the reply that the whole one gives.
func TestCutStreams(t *testing.T) {
	for format, name := range map[string]string{"chat": "openai-parallel-tools", "anthropic": "thinking-signature-tool", "responses": "openai-parallel-tools"} {
		body, err := os.ReadFile(filepath.Join(testenv.Shared(t, "data/wire"), format, name, "response.sse"))
		if err != nil {
			t.Fatal(err)
		}
		var whole string
		for end := len(body); end >= 0; end -= 37 {
			provider.Intercept(t, func(*http.Request) *http.Response {
				return answer(http.StatusOK, "text/event-stream", bytes.NewReader(body[:end]))
			})
			got, failure := providertest.NewSession(t, formats[format][0], keys, local).Ask("hi")
			switch reply := fmt.Sprint(got.Text, got.Calls, got.Finish, got.Opaque); {
			case end == len(body):
				whole = reply
			case failure == nil && reply != whole, failure != nil && (failure.Kind != events.KindNetwork || !failure.Retryable):
				t.Fatalf("%s cut at %d: got %s, %v", format, end, reply, failure)
			}
		}
	}
}

// BenchmarkStep measures one call without the network, in conversations of up to 1,000 steps.
func BenchmarkStep(b *testing.B) {
	provider.Intercept(b, func(*http.Request) *http.Response {
		return answer(http.StatusOK, "application/json", strings.NewReader(hello))
	})
	ask := generate(b, "http://127.0.0.1")
	var call plugin.ModelCall
	for b.Loop() {
		if len(call.Messages)%1000 == 0 {
			call.Messages, call.Memo = call.Messages[:0], &plugin.Memo{}
		}
		call.Messages = append(call.Messages, events.Message{Role: events.RoleUser, Content: strings.Repeat("x", 200)})
		if _, err := ask(b.Context(), call); err != nil {
			b.Fatal(err)
		}
	}
}
