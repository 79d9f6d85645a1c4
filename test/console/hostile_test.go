package console

import (
	"encoding/json/v2"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func encode[T any](t *testing.T, value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

// completion is a whole reply with reasoning, which a harness.Reply cannot hold.
func completion(t *testing.T, text, reasoning string) *harness.Answer {
	return &harness.Answer{Header: http.Header{"Content-Type": {"application/json"}}, Body: fmt.Sprintf(
		`{"model": %[1]s, "choices": [{"message": {"content": %[1]s, "reasoning_content": %[2]s}, "finish_reason": "stop"}]}`, encode(t, text), encode(t, reasoning))}
}

// marker is short enough for the narrowest field. If it were ever taken for HTML, the page would have an <xss> element.
const marker = `"'></textarea></title><xss hx-get=x>`

// intruders lists whatever in a page could only have come from a text that was taken for markup.
const intruders = `[...document.querySelectorAll("xss, img, iframe, [onerror], [style], body script, a[href^='javascript']")].map(e => e.outerHTML).join() + (window.ran ?? "")`

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	var fetched atomic.Int32
	trap := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer trap.Close()
	hostile := marker + fmt.Sprintf("<script>window.ran=1</script><img src=%[1]s onerror='window.ran=1'>\n\n![a](%[1]s) [b](javascript:window.ran=1)\n\n<iframe src=%[1]s>\r\n\nevent: thread\ndata: <xss>", trap.URL)
	arguments, held := encode(t, map[string]string{marker: hostile}), harness.NewGate(t)
	call := func(name, arguments string) harness.Call {
		return harness.Call{ID: marker, Type: "function", Function: harness.Function{Name: name, Arguments: arguments}}
	}
	model := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		switch last := r.Last(); {
		case last.Content == "fail":
			return harness.Reply{Instead: &harness.Answer{Status: http.StatusBadRequest, Body: `{"error": {"message": ` + encode(t, hostile) + `}}`}}
		case last.Content == "stream":
			return harness.Reply{Text: hostile, Pause: held}
		case last.Role == "tool":
			return harness.Reply{Instead: completion(t, hostile, hostile)}
		}
		return harness.Reply{Text: hostile, Calls: []harness.Call{call("look", arguments), call(marker, hostile), call("pay", arguments)}}
	})
	look := harness.Entry{Name: "look", Settings: fmt.Sprintf("use: table, description: %s, parameters: {type: object, description: %[1]s}, rows: [{when: {a: 1}, result: 1}], otherwise: {error: %[1]s}", encode(t, hostile))}
	site := harness.NewSite(t)
	site.Write("reel.yaml", harness.Config(model, look, harness.NewTool(t, "pay", harness.Returns(hostile)))+"    approve: [pay]\n    system: "+encode(t, hostile)+"\n")
	server := site.Serve()
	for _, id := range []string{"done", "waits"} {
		message := protocol.MessageRequest{Content: hostile, User: marker, Labels: map[string]string{marker: marker}}
		server.Post("/v1/sessions/"+id+"/messages?wait=true", encode(t, message)).Expect(http.StatusOK)
	}
	server.Post("/v1/sessions/done/approve?wait=true", encode(t, protocol.VerdictRequest{Reason: hostile})).Expect(http.StatusOK)
	server.Post("/v1/sessions/done/feedback", encode(t, protocol.FeedbackRequest{Comment: hostile, Correction: hostile})).Expect(http.StatusOK)
	server.Ask("done", "fail")
	server.Post("/v1/sessions/done/fork?wait=true", encode(t, protocol.ForkRequest{At: 3, SessionID: "fork", Message: new(hostile + "!")})).Expect(http.StatusOK)

	b := signIn(t, server)
	inert := func(where string) {
		t.Helper()
		b.see("main", marker)
		if found := b.eval(intruders); found != "" {
			t.Errorf("%s has %s", where, found)
		}
	}
	query := url.QueryEscape(marker)
	for _, page := range []string{
		"sessions", "sessions?user=" + query, "sessions?since=" + query, "sessions/done?find=" + query + "&tab=" + query, "sessions/done?at=3&tab=fork",
		"sessions/done?tab=context", "sessions/fork/compare", "chat/done", "chat/waits", "chat/new?agent=" + query, "inbox", "usage?by=user",
	} {
		b.open(page)
		inert(page)
	}
	b.open("backtests")
	b.fill("[name=changes]", "agents: {default: {system: "+encode(t, marker)+"}}")
	b.click("#backtest .primary")
	b.see(".diff", marker)
	inert("a backtest")
	b.open("chat/live")
	b.fill("#composer textarea", "stream\r")
	b.see("#draft", "data: <xss>")
	inert("a stream")
	held.Open()

	// Every view of every event, without the browser's time.
	ann := visitAs(t, server, harness.Token)
	for _, e := range server.Events("done") {
		for _, tab := range []string{"", "context", "changes", "request", "json", "fork"} {
			page := ann.expect(http.StatusOK, http.MethodGet, fmt.Sprintf("sessions/done?at=%d&tab=%s", e.Seq, tab), "")
			if strings.Contains(page, "<xss") || strings.Contains(page, "<img") || !strings.Contains(page, html.EscapeString(marker)) || !strings.HasSuffix(page, "</html>") {
				t.Errorf("the tab %q of event %d, a %s, is not inert", tab, e.Seq, e.Type())
			}
		}
	}

	// Were markup ever to get through, the policy would stop it.
	b.eval(fmt.Sprintf(`document.body.insertAdjacentHTML("beforeend", %q)`, "<img id=slipped src="+trap.URL+" onerror='window.ran=1'>"))
	b.until("document.getElementById('slipped').complete")
	if ran := b.eval("window.ran"); ran != "undefined" || fetched.Load() != 0 {
		t.Errorf("a script ran (%s), or %d things were fetched", ran, fetched.Load())
	}

	// Another site's form is refused, even from the same host, where the browser does send the cookie.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><form method=post action="%s/console/sessions/waits/judge"><button name=verdict value=approve>Win</button></form>`, server.URL)
	}))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	b.click("button")
	b.see("body", "cross-origin request")
	if turn := server.Await("waits"); turn.Status != events.Waiting {
		t.Errorf("another site's form left the turn %s", turn.Status)
	}
}
