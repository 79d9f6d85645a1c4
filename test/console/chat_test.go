package console

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestChatStreamsRetriesAndStops(t *testing.T) {
	t.Parallel()
	first, second, never := harness.NewGate(t), harness.NewGate(t), harness.NewGate(t)
	site := harness.NewSite(t)
	site.Configure(harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		switch {
		case r.Number == 1:
			return harness.Reply{Text: "Your **parcel** is lost", Pause: first, Cut: true}
		case r.Number == 2:
			return harness.Reply{Text: "Your **parcel** is here", Pause: second}
		case r.Last().Content == "pay":
			return harness.Reply{Calls: []harness.Call{{ID: "1", Type: "function", Function: harness.Function{Name: "pay", Arguments: `{"sum":7}`}}}}
		case r.Last().Role == "tool":
			return harness.Reply{Instead: completion(t, "I am not sure.", "It never answered.")}
		}
		return harness.Reply{Text: "Once upon a time", Pause: never}
	}), harness.NewTool(t, "pay", func(harness.Arrival) harness.Answer { return harness.Answer{Drop: true} }))
	server := site.Serve()
	b := signIn(t, server)

	// More tabs than a browser has connections.
	for range 6 {
		b.another().open("chat")
	}
	b = b.another()
	b.open("chat/c1")
	b.fill("#composer textarea", "Where is it?\r")
	b.see("#draft strong", "parcel")
	b.see("#draft", "is lost")
	first.Open()
	once := func() {
		t.Helper()
		if got := b.text(".reply"); strings.Count(got, "parcel") != 1 || strings.Contains(got, "lost") {
			t.Errorf("after a retry the chat shows %q", got)
		}
	}
	b.see("#draft", "is here")
	once()
	second.Open()
	b.see("#thread > header", "completed")
	once()

	b.press("A story, please\r")
	b.see("#draft", "Once upon a time")
	b.click("#stop")
	b.see(".stopped", "Stopped")
	if turn := server.Await("c1"); turn.Status != events.Cancelled {
		t.Errorf("the turn is %s", turn.Status)
	}

	// An unknown outcome is settled in the inbox.
	b.fill("#composer textarea", "pay\r")
	b.see(".reply details", "It never answered.")
	b.open("inbox")
	b.see(".decision", `"sum": 7`)
	b.fill("[name=result]", "receipt 9")
	b.click("[value=succeeded]")
	b.see("#inbox", "Nothing needs you")
	if got := harness.Payloads[*events.ToolSettled](server.Events("c1")); len(got) != 1 || got[0].Failed || got[0].Content != "receipt 9" {
		t.Errorf("logged %+v", got)
	}

	// A refusal is shown, and what was typed is kept.
	b.open("chat/c1")
	b.fill("#composer textarea", "  \r")
	b.see("#notice", "The message is empty.")
	b.until("document.querySelector('#composer textarea').value.startsWith('  ')")
}

func TestAPageOutlivesAnOutageBehindAProxy(t *testing.T) {
	t.Parallel()
	gate := harness.NewGate(t)
	site := harness.NewSite(t)
	site.Configure(harness.NewProvider(t, func(*harness.Request) harness.Reply { return harness.Reply{Text: "Once upon a time", Pause: gate} }))
	server := site.Serve()
	var down atomic.Bool
	var streams, refusedStreams, refusedPolls atomic.Int32
	gateway := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(server.URL, "://")
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stream := strings.HasSuffix(r.URL.Path, "/stream")
		if !down.Load() {
			if stream {
				streams.Add(1)
			}
			gateway.ServeHTTP(w, r)
			return
		}
		if stream {
			refusedStreams.Add(1)
		} else if r.URL.Query().Has("seen") {
			refusedPolls.Add(1)
		}
		http.Error(w, "no upstream", http.StatusBadGateway)
	}))
	t.Cleanup(proxy.Close)
	b := signIn(t, server)
	b.site = proxy.URL
	b.open("chat/c1")
	b.fill("[name=token]", harness.Token+"\r")
	b.fill("#composer textarea", "A story, please\r")
	b.see("#draft", "Once upon a time")

	down.Store(true)
	proxy.CloseClientConnections()
	harness.Eventually(t, "a refused stream and poll", func() bool { return refusedStreams.Load() > 0 && refusedPolls.Load() > 0 })
	b.see("#notice", "The gateway does not answer.")
	b.see("#thread", "A story, please")

	before := streams.Load()
	down.Store(false)
	harness.Eventually(t, "a new stream", func() bool { return streams.Load() > before })
	gate.Open()
	b.see("#thread > header", "completed")
	b.until("!document.querySelector('.toast')")
	if got := b.text(".reply"); strings.Count(got, "Once upon a time") != 1 {
		t.Errorf("the chat shows %q", got)
	}
}

func TestAStreamEndsWhenItsGatewayDrains(t *testing.T) {
	t.Parallel()
	server := harness.NewSite(t).Serve("-c", example("support"))
	stream := visitAs(t, server, harness.Token).request(http.MethodGet, "chat/s1/stream", "")
	defer stream.Body.Close()
	server.Stop()
	if text := readAll(t, stream); !strings.Contains(text, "event: thread") { // a stream that was cut would not read to its end
		t.Errorf("the stream held %q", text)
	}
}
