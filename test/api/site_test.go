// Package api tests the HTTP API through its clients, and holds every response against the OpenAPI document.
package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/gateway"
	"github.com/reel/reel/services/replayer"
	"github.com/reel/reel/test/fleet"
)

const token = "0123456789abcdef"

// site is a fleet with a gateway. Its agent "shop" has the unsafe tool pay, and refund, which needs approval.
type site struct {
	*fleet.Fleet
	t      *testing.T
	server *httptest.Server
	reel   *client.Client
	paid   atomic.Int64
	// proceed lets a model that was told to "hold" go on.
	proceed chan struct{}
	tried   sync.Map
	// greeted counts the times that a client was sent the first half of a greeting.
	greeted atomic.Int64
	// keptAlive counts the comments that streams of completions were sent.
	keptAlive atomic.Int64
}

func newSite(t *testing.T) *site {
	t.Parallel()
	pay, refund := fleet.Unsafe("pay"), fleet.Unsafe("refund")
	refund.Approve = true
	s := &site{Fleet: fleet.New(t, pay, refund), t: t, proceed: make(chan struct{})}
	s.Process().Kernel().Recorder(t.TempDir()).Model(s.model).Tool(refund, fleet.OK).
		Tool(pay, func(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
			s.paid.Add(1)
			return fleet.OK(ctx, call)
		})
	stop, err := (&replayer.Replayer{Bus: s.Bus, Log: s.Log, Machine: s.Machine}).Serve()
	must(t, err)
	t.Cleanup(stop)
	s.server = s.gateway()
	s.reel = client.New(s.server.URL, token)
	return s
}

// gateway starts another replica.
func (s *site) gateway() *httptest.Server {
	g := &gateway.Gateway{
		Client: s.Client, Logger: slog.New(slog.DiscardHandler), Closing: s.t.Context(), Tokens: []access.Token{access.RootToken(token)},
		Agents:  func() []*config.Agent { return []*config.Agent{{Name: "shop"}} },
		Members: func() []protocol.Member { return []protocol.Member{{Kind: "service", Name: "kernel"}} },
		RequestBody: func(log []events.Record, seq uint64) ([]byte, error) {
			return fmt.Appendf(nil, `{"of":%q}`, log[seq-1].Type()), nil
		},
	}
	api := conforming(s.t, g.Handler(), func(sent []byte) {
		if s.greeted.Add(int64(bytes.Count(sent, []byte(`"Hello, "`)))); string(sent) == ":\n" {
			s.keptAlive.Add(1)
		}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Lose-First-Answer") != "" && r.Header.Get("X-Stainless-Retry-Count") == "0" {
			api.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		api.ServeHTTP(w, r)
	}))
	s.t.Cleanup(server.Close)
	return server
}

// model does what the first word of the last message says, and is otherwise fleet.Obedient.
func (s *site) model(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	last := call.Messages[len(call.Messages)-1].Content
	_, again := s.tried.LoadOrStore(last, true)
	reply := events.ModelResponse{Text: "Hello, world.", Finish: events.FinishStop, Usage: events.Usage{Input: 10, Output: 1}}
	cut := &events.Failure{Kind: events.KindNetwork, Message: "cut", Retryable: true, RetryAfter: events.Duration(time.Millisecond)}
	switch word, _, _ := strings.Cut(last, " "); {
	case word == "history" || last == "result":
		reply.Text = describe(call.Context)
	case call.Messages[0].Content == "pay and fail" && len(call.Messages) == 1:
		reply.Text, reply.Finish, reply.Calls = "", events.FinishToolCalls, []events.Call{{Name: "pay"}}
	case call.Messages[0].Content == "pay and fail":
		return reply, &events.Failure{Kind: events.KindServer, Message: "the provider is down"}
	case word == "overflow":
		return reply, &events.Failure{Kind: events.KindContextOverflow, Message: "too long"}
	case word == "ramble":
		reply.Finish = events.FinishLength
	case word == "announce":
		reply.Text, reply.Finish, reply.Calls = "Paying.", events.FinishToolCalls, []events.Call{{Name: "pay"}}
	case word == "waver" && again:
		reply.Text = "Good morning, world."
	case word == "stumble" || word == "waver" || word == "hold" || word == "pause":
		before := s.greeted.Load()
		call.Emit(plugin.Delta{Text: "Hello, "})
		if word == "pause" {
			awaitMore(ctx, &s.greeted, before)
			awaitMore(ctx, &s.keptAlive, s.keptAlive.Load())
		}
		if strings.Contains(last, "hold") && !again {
			select {
			case <-s.proceed:
			case <-ctx.Done():
			}
		}
		if !again && (word == "stumble" || word == "waver") {
			awaitMore(ctx, &s.greeted, before)
			return reply, cut
		}
		call.Emit(plugin.Delta{Text: "world."})
	default:
		return fleet.Obedient(ctx, call)
	}
	return reply, nil
}

func awaitMore(ctx context.Context, count *atomic.Int64, than int64) {
	for count.Load() == than && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func describe(context events.Context) string {
	parts := []string{context.System}
	for _, m := range context.Messages {
		text := fmt.Appendf(nil, "%s: %s%s", m.Role, m.Content, strings.Repeat("[image]", len(m.Images)))
		for _, call := range m.Calls {
			text = append(text, call.Name+call.Arguments...)
		}
		parts = append(parts, string(text))
	}
	return strings.Join(parts, " | ")
}

// open makes a call such as "GET /v1/usage", with headers such as "Accept: text/csv".
func (s *site) open(server *httptest.Server, call, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, server.URL+path, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// answer is a whole response.
type answer struct {
	status int
	header http.Header
	body   string
}

func (s *site) do(call, body string, headers ...string) answer {
	s.t.Helper()
	response := s.open(s.server, call, body, headers...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	return answer{response.StatusCode, response.Header, string(data)}
}

func (a answer) want(t *testing.T, status int, parts ...string) answer {
	t.Helper()
	for _, part := range append(parts, "") {
		if a.status != status || !strings.Contains(a.body, part) {
			t.Errorf("got %d %.2000s, want %d with %s", a.status, a.body, status, part)
			break
		}
	}
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMain(m *testing.M) { natstest.Main(m) }
