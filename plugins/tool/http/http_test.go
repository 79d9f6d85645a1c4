package httptool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// serve returns a tool whose URL holds secrets, which call checks for in every failure.
func serve(t testing.TB, handler http.HandlerFunc) (*tool, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	instance, err := Factory().New(plugin.Env{}, fmt.Appendf(nil,
		`{"url":"http://ann:hunter2@%s/x?key=hunter2","headers":{"x-shop":"tea\n"}}`, server.Listener.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = instance.(plugin.Disposer).Dispose() })
	return instance.(*tool), server
}

func call(ctx context.Context, t testing.TB, tool *tool, idempotent bool) (plugin.ToolResult, *events.Failure) {
	t.Helper()
	result, err := tool.Call(ctx, plugin.ToolCall{
		Arguments: []byte(`{"n": 12345678901234567890}`), Key: "s:7", Traceparent: "00-ab", Idempotent: idempotent,
	})
	failure, ok := errors.AsType[*events.Failure](err)
	if err != nil && (!ok || strings.Contains(err.Error(), "hunter2")) {
		t.Errorf("unclassified or leaking error: %v", err)
	}
	return result, failure
}

func TestRequest(t *testing.T) {
	tool, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		h := r.Header.Get
		fmt.Fprintln(w, r.Method, r.URL, user, password, h("Content-Type"), h("Idempotency-Key"), h("Traceparent"), h("X-Shop"), string(body))
	})
	const want = `POST /x?key=hunter2 ann hunter2 application/json s:7 00-ab tea {"n": 12345678901234567890}` + "\n"
	if got, failure := call(t.Context(), t, tool, false); !reflect.DeepEqual(got, plugin.ToolResult{Content: want}) {
		t.Errorf("got %+v, %v", got, failure)
	}
}

func TestStatuses(t *testing.T) {
	var status, requests atomic.Int32
	tool, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "7")
		http.Error(w, "the reason", int(status.Load()))
	})
	type fails struct{ idempotent, unsafe bool }
	for code, want := range map[int]fails{
		302: {}, 307: {}, 400: {}, 404: {}, 408: {true, false}, 429: {true, false},
		500: {true, false}, 503: {true, false}, 502: {true, true}, 504: {true, true},
	} {
		for idempotent, fails := range map[bool]bool{true: want.idempotent, false: want.unsafe} {
			status.Store(int32(code))
			result, failure := call(t.Context(), t, tool, idempotent)
			if (failure != nil) != fails || result.IsError == fails || requests.Swap(0) != 1 {
				t.Fatalf("%d, idempotent %v: got %+v, %v", code, idempotent, result, failure)
			}
			report := result.Content
			if fails {
				report = failure.Message
				if failure.NotRun || failure.Retryable != idempotent || failure.Status != code || failure.RetryAfter.String() != "7s" {
					t.Errorf("%d, idempotent %v: got %#v", code, idempotent, *failure)
				}
			}
			if !strings.HasPrefix(report, fmt.Sprint("HTTP ", code)) || !strings.Contains(report, "the reason") {
				t.Errorf("%d: got %q", code, report)
			}
		}
	}
}

func TestDroppedReusedConnection(t *testing.T) {
	for idempotent, wantRequests := range map[bool]int32{false: 2, true: 3} {
		var requests atomic.Int32
		var first atomic.Value
		tool, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			requests.Add(1)
			if !first.CompareAndSwap(nil, r.RemoteAddr) && first.Load() == r.RemoteAddr {
				panic(http.ErrAbortHandler)
			}
		})
		tool.unsafe.IdleConnTimeout = 0
		if _, failure := call(t.Context(), t, tool, idempotent); failure != nil {
			t.Fatal(failure)
		}
		_, failure := call(t.Context(), t, tool, idempotent)
		if requests.Load() != wantRequests || (failure == nil) != idempotent || failure != nil && failure.NotRun {
			t.Errorf("idempotent %v: %d requests, failure %#v", idempotent, requests.Load(), failure)
		}
	}
}

// closeSignal tells when the transport has given up a connection.
type closeSignal struct {
	net.Conn
	closed chan<- struct{}
}

func (c closeSignal) Close() error {
	defer func() { c.closed <- struct{}{} }()
	return c.Conn.Close()
}

func TestStaleConnectionIsNoUnknownOutcome(t *testing.T) {
	tool, server := serve(t, func(http.ResponseWriter, *http.Request) {})
	closed := make(chan struct{}, 8)
	tool.unsafe.DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := net.Dial(network, address)
		return closeSignal{conn, closed}, err
	}
	// First the server closes the idle connection; then it does not, and the tool must.
	for _, idle := range []func(){server.CloseClientConnections, func() {}} {
		if _, failure := call(t.Context(), t, tool, false); failure != nil {
			t.Fatal(failure)
		}
		idle()
		select {
		case <-closed:
		case <-time.After(20 * time.Second):
			t.Fatal("the idle connection is still pooled")
		}
	}
}

func TestUnreachableServerIsNotRun(t *testing.T) {
	tool, server := serve(t, nil)
	server.Close()
	if _, failure := call(t.Context(), t, tool, false); failure == nil || !failure.NotRun || !failure.Retryable {
		t.Errorf("got %#v", failure)
	}
}

func TestLostAnswersMayHaveRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		kind    events.FailureKind
		handler http.HandlerFunc
	}{
		{events.KindNetwork, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "cut")
		}},
		{events.KindCancelled, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
		}},
	} {
		tool, _ := serve(t, c.handler)
		if _, failure := call(ctx, t, tool, false); failure == nil || failure.NotRun || failure.Kind != c.kind {
			t.Errorf("want %s, got %#v", c.kind, failure)
		}
	}
}

func TestEndlessBodyIsBounded(t *testing.T) {
	tool, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	if got, failure := call(t.Context(), t, tool, true); len(got.Content) != events.MaxValue+1 {
		t.Errorf("read %d bytes, %v", len(got.Content), failure)
	}
}

func TestManyCallsRunAtOnceAndKeepTheirConnections(t *testing.T) {
	const calls = 1000
	var arrived, done sync.WaitGroup
	var peers sync.Map
	var connections atomic.Int32
	tool, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if _, known := peers.LoadOrStore(r.RemoteAddr, true); !known {
			connections.Add(1)
		}
		arrived.Done()
		arrived.Wait()
	})
	for range 2 {
		arrived.Add(calls)
		for range calls {
			done.Go(func() {
				if _, failure := call(t.Context(), t, tool, true); failure != nil {
					t.Error(failure)
					arrived.Done()
				}
			})
		}
		done.Wait()
	}
	if got := connections.Load(); got > calls*3/2 {
		t.Errorf("two rounds of %d calls took %d connections", calls, got)
	}
}

func TestBadSettingsAreNamedNotQuoted(t *testing.T) {
	for settings, key := range map[string]string{
		`{"url":"shop/x?hunter2"}`: "url", `{"url":"http://a:hunter2@[/"}`: "url", `{"url":"ftp://shop"}`: "url",
	} {
		_, err := Factory().New(plugin.Env{}, []byte(settings))
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || bad.Key != key || strings.Contains(bad.Problem, "hunter2") {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	tool, _ := serve(b, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"shipped"}`) })
	b.ReportAllocs()
	for b.Loop() {
		if _, failure := call(b.Context(), b, tool, true); failure != nil {
			b.Fatal(failure)
		}
	}
}
