package console

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestAPluginThatDoesNotStartShowsWhy(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Write("reel.yaml", `
plugins:
  model: {use: scripted, rules: [{say: Hello.}]}
  files: {use: mcp, command: [./no-such-server]}
agents:
  default: {model: model}
`)
	v := visitAs(t, site.Serve(), harness.Token)
	row := regexp.MustCompile(`<b>files</b>\s*<p class="fault">[^<]*no-such-server[^<]*</p></td><td><span class="pill bad">unavailable`)
	harness.Eventually(t, "the plugin's problem", func() bool { return row.MatchString(v.expect(http.StatusOK, http.MethodGet, "workers", "")) })
}

func TestAForkKeepsAMessageThatWasNotEdited(t *testing.T) {
	t.Parallel()
	const message = "Hello,\r\nshop"
	server := harness.NewSite(t).Serve("-c", example("support"))
	server.Ask("s1", message)
	v := visitAs(t, server, harness.Token)
	fork := strings.Split(v.expect(http.StatusSeeOther, http.MethodPost, "sessions/s1/fork?at=3", "message="+url.QueryEscape(message)), "/")[3]
	if got := harness.Payloads[*events.UserMessage](server.Events(fork)); len(got) != 1 || got[0].Content != message {
		t.Errorf("the fork's messages are %+v", got)
	}
	if page := v.expect(http.StatusOK, http.MethodGet, "sessions?fork_of=s1", ""); !strings.Contains(page, "session-"+fork) || strings.Contains(page, "session-s1") {
		t.Errorf("the list of forks is\n%s", page)
	}
}

func TestAnIDLeadsToItsSessionAndNoKeyIsLostThere(t *testing.T) {
	t.Parallel()
	server := harness.NewSite(t).Serve("-c", example("support"))
	server.Ask("s1", "Where is order 1042?")
	server.Ask("s2", "Where is order 1043?")
	v := visitAs(t, server, harness.Token)
	if page := v.expect(http.StatusOK, http.MethodGet, "sessions?open=id&text=s1:999", ""); !strings.Contains(page, "no event 999") || strings.Contains(page, "at=999") {
		t.Errorf("an event that is not there is offered as\n%s", page)
	}
	if page := v.expect(http.StatusOK, http.MethodPost, "backtests", "text=s1"); strings.Contains(page, "No session matches") || !strings.Contains(page, "1 session") {
		t.Errorf("a backtest of one id says\n%s", page)
	}

	b := signIn(t, server)
	b.fill("[name=text]", "chatcmpl-s1:2\r")
	b.until("document.readyState == 'complete' && location.pathname + location.search == '/console/sessions/s1?at=2'")
	b.eval("[...'jjjjk5j'].forEach(key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})))") // all before any answer
	b.until("location.search == '?at=6&tab=json'")
}
