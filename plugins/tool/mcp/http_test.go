package mcp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/events"
)

// site serves a shop behind a redirect and a check of credentials.
type site struct {
	*httptest.Server
	handler atomic.Pointer[sdk.StreamableHTTPHandler]
	runs    atomic.Int32
	// fault is a status to answer POSTs with, or dropAnswer.
	fault atomic.Int32
}

const dropAnswer = 1

// restart forgets every session.
func (s *site) restart(stateless bool) {
	server := shop(func() { s.runs.Add(1) })
	s.handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless}))
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch fault := int(s.fault.Load()); {
	case password != "hunter2" || r.URL.RawQuery != "key=hunter2" || r.Header.Get("X-Shop") != "tea":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/mcp":
		http.Redirect(w, r, "/mcp/?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
	case fault == 0 || r.Method != http.MethodPost:
		s.handler.Load().ServeHTTP(w, r)
	case fault == dropAnswer:
		s.handler.Load().ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		if fault == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "7")
		}
		w.WriteHeader(fault)
	}
}

func openSite(t *testing.T, stateless bool) (*site, fixture) {
	t.Helper()
	s := &site{}
	s.restart(stateless)
	s.Server = httptest.NewServer(s)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	url := fmt.Sprintf("http://ann:hunter2@%s/mcp?key=hunter2", s.Listener.Addr())
	return s, configure(t, settings{URL: url, Headers: map[string]string{"x-shop": "tea"}}).start()
}

// overHTTP runs a test against a server with sessions, and against a stateless one of the new protocol.
func overHTTP(t *testing.T, test func(t *testing.T, s *site, f fixture, stateless bool)) {
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless=", stateless), func(t *testing.T) {
			s, f := openSite(t, stateless)
			test(t, s, f, stateless)
		})
	}
}

func TestHTTP(t *testing.T) {
	overHTTP(t, func(t *testing.T, _ *site, f fixture, _ bool) {
		if got := names(f.Tools()); got != shopTools {
			t.Errorf("tools: %s", got)
		}
		if got := f.call("t_docs_echo", `{"a":1}`).Content; got != `{"a":1} 00-ab s:7` {
			t.Errorf("echo: %s", got)
		}
		f.awaitNewTool()
	})
}

func TestHTTPServerRestarts(t *testing.T) {
	overHTTP(t, func(t *testing.T, s *site, f fixture, stateless bool) {
		old := s.handler.Load()
		session := f.state.Load().link.session.ID()
		s.restart(stateless)
		if f.call("t_docs_echo", `{}`); s.runs.Load() != 1 {
			t.Errorf("ran %d times", s.runs.Load())
		}
		// End the forgotten session, whose goroutines would count as a leak.
		end := httptest.NewRequest(http.MethodDelete, "/", nil)
		end.Header.Set("Mcp-Session-Id", session)
		old.ServeHTTP(httptest.NewRecorder(), end)
	})
}

func TestHTTPFaults(t *testing.T) {
	overHTTP(t, func(t *testing.T, s *site, f fixture, _ bool) {
		for _, want := range []events.Failure{
			{Kind: events.KindNetwork, Retryable: true},
			{Kind: events.KindServer, Retryable: true, Status: 502},
			{Kind: events.KindRateLimit, Retryable: true, NotRun: true, Status: 429, RetryAfter: events.Duration(7 * time.Second)},
			{Kind: events.KindAuth, NotRun: true, Status: 401},
		} {
			s.fault.Store(int32(max(want.Status, dropAnswer)))
			got := f.fail("t_docs_echo")
			s.fault.Store(0)
			if want.Message = got.Message; got != want || strings.Contains(got.Message, "hunter2") {
				t.Errorf("got %#v, want %#v", got, want)
			}
		}
		if s.runs.Load() != 1 {
			t.Errorf("the call whose answer was dropped ran %d times", s.runs.Load())
		}
		f.eventually("recovery", func() bool {
			_, failure := f.try(t.Context(), "t_docs_echo", `{}`)
			return failure == nil
		})
	})
}

func TestUnreachableHTTPServerIsNotRun(t *testing.T) {
	s, f := openSite(t, true)
	s.Config.Close()
	s.Close()
	f.dialer.transport.(*httpTransport).pool.CloseIdleConnections()
	if got := f.fail("t_docs_echo"); !got.NotRun || !got.Retryable || strings.Contains(got.Message, "hunter2") {
		t.Errorf("got %#v", got)
	}
}
