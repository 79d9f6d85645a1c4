// Package search tests the recorder's indexes through the client, the HTTP API and the command line.
package search

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/services/gateway"
	"github.com/reel/reel/test/fleet"
)

// shop is a fleet with a recorder and a gateway. A model call takes 10 tokens in and 1 out, and costs 0.3.
type shop struct {
	*fleet.Fleet
	t        *testing.T
	dir, url string
	recorder *fleet.Process
}

func newShop(t *testing.T) *shop {
	lookup, refund := fleet.Idempotent("lookup"), fleet.Idempotent("refund")
	s := &shop{Fleet: fleet.New(t, lookup, refund), t: t, dir: filepath.Join(t.TempDir(), "recorder")}
	s.Agent.Model.Price = &events.Price{Input: 10_000, Output: 200_000}
	var orders atomic.Int64
	s.Process().Kernel().Model(model).
		Tool(lookup, func(context.Context, plugin.ToolCall) (plugin.ToolResult, error) {
			return plugin.ToolResult{Content: `{"parcel":"PKG-77","state":"\u5df2\u53d1\u8d27"}`}, nil
		}).
		Tool(refund, func(context.Context, plugin.ToolCall) (plugin.ToolResult, error) {
			return plugin.ToolResult{Content: fmt.Sprintf("order %d is closed", orders.Add(1)), IsError: true}, nil
		})
	s.recorder = s.Process().Recorder(s.dir)
	g := &gateway.Gateway{Client: s.Client, Logger: slog.New(slog.DiscardHandler), Closing: t.Context(), Tokens: []access.Token{
		{Name: "ann", Roles: access.Auditor, Secret: "auditor"}, {Name: "bob", Roles: access.Operator, Secret: "operator"},
		{Name: "web", Roles: access.Client, Secret: "client"},
	}}
	server := httptest.NewServer(g.Handler())
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// model is fleet.Obedient, but fails with a message that starts with "fail".
func model(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	if last := call.Messages[len(call.Messages)-1].Content; strings.HasPrefix(last, "fail") {
		return events.ModelResponse{}, &events.Failure{Kind: events.KindInvalidRequest, Message: last}
	}
	return fleet.Obedient(ctx, call)
}

func (s *shop) say(id string, message client.Message) {
	s.t.Helper()
	sent, err := s.Send(s.Context(), id, message)
	must(s.t, err)
	s.Wait(id, sent.Seq)
}

// trade records the sessions that most tests ask about.
func (s *shop) trade() {
	s.say("a", client.Message{Content: "Where is order #1042?", User: "ada", Labels: map[string]string{"tier": "gold"}})
	s.Ask("a", "call lookup refund")
	s.say("b", client.Message{Content: "我要申请退款", User: "=cmd()"})
	s.Agent.Name = "billing"
	s.Ask("b", "call refund refund")
	s.Ask("c", "fail with req_81f")
	s.Ask("d", "fail with req_a02")
}

func (s *shop) open(token, path string, headers ...string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.url+path, nil)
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

func (s *shop) try(token, path string) (status int, body string) {
	s.t.Helper()
	response := s.open(token, path)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(data)
}

func (s *shop) get(path string) string {
	s.t.Helper()
	status, body := s.try("auditor", path)
	if status != http.StatusOK {
		s.t.Fatalf("%s: %d %s", path, status, body)
	}
	return body
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMain(m *testing.M) { natstest.Main(m) }
