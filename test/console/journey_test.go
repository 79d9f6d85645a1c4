package console

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func example(name string) string { return filepath.Join(testenv.Root(), "examples", name, "reel.yaml") }

// TestFromAComplaintToABacktest is a day with the support example.
func TestFromAComplaintToABacktest(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t, "REEL_JAEGER_URL=http://127.0.0.1:16686/")
	server := site.Serve("-c", example("support"))
	b := signIn(t, server)
	b.see("main", "No sessions yet")

	// The list is live.
	server.Ask("other", "Please refund order 1042.")
	b.see("#results", "Please refund order 1042.")

	// Chat, and approve in the inbox.
	b.click("nav a[href$=chat]")
	b.fill("#composer textarea", "Where is order 1043?\r")
	b.see(".reply", "Order 1043 (an oak bookcase) is being packed.")
	b.see(".call", "lookup_order")
	b.until("document.querySelector('#composer textarea').value.trim() == ''")
	b.press("Please refund order 1043.\r")
	b.see(".decision", "Refunds over 100 need approval.")
	id := b.text("#thread > header code")
	b.click("nav a[href$=inbox]")
	b.see("#inbox-count", "1")
	b.see("#inbox .decision", `"amount": 260`)
	b.fill("[name=reason]", "a good customer\r") // Enter must not decide
	b.click("[value=approve]")
	b.see("#inbox", "Nothing needs you")
	if turn := server.Await(id); !strings.Contains(turn.Reply, "R-7002") {
		t.Fatalf("after the approval: %+v", turn)
	}
	log := server.Events(id)
	if got := harness.Payloads[*events.Approval](log); len(got) != 1 || !got[0].Approved || got[0].Reason != "a good customer" {
		t.Errorf("logged %+v", got)
	}

	// Find it by the order number.
	b.open("sessions")
	b.press("/")
	b.until("document.activeElement.name == 'text'")
	b.fill("[name=text]", "1043")
	b.until("document.querySelectorAll('.row-link').length == 1 && location.search == '?text=1043'")
	b.click(".row-link")
	b.see(".row.found[aria-current=true]", "Where is order 1043?")
	if got := b.eval("document.querySelector('.session-head a[target]').href"); got != "http://127.0.0.1:16686/trace/"+log[2].TraceID {
		t.Errorf("the trace is at %s", got)
	}

	// Rewind, by the scrubber and by keys.
	b.do(chromedp.Focus(chromedp.CSS("#scrubber")))
	b.press(kb.End)
	b.see(".pane", "R-7002")
	b.press(kb.Home)
	b.see(".pane", "No model has been asked yet")
	b.press("n")
	b.see(".pane", "You are the support agent of a furniture shop.")
	b.seeNo(".pane", "oak bookcase")
	b.press("n")
	b.see(".pane .new", "oak bookcase")
	b.click("#tab-changes")
	b.see(".pane", "From request #5 to #9: 2 new messages")
	b.click("#tab-request")
	b.see(".pane", "match the hash in the log")
	b.do(chromedp.Reload()) // the address is a link to this view
	b.see(".pane", "The body of request #9")

	// Fork at the tool's result, with another.
	b.click("#event-8")
	b.see("#inspector h2", "tool_result")
	b.click(".session-head .primary")
	b.fill("#fork textarea", `{"item": "a bookcase", "status": "lost", "detail": "Sorry."}`)
	b.click("#fork button")
	b.see("[aria-label=Fork]", "Order 1043 (a bookcase) is lost. Sorry.")
	b.see("[aria-label=Parent]", "is being packed")

	// Backtest.
	const changes = "agents: {default: {approve: [refund_order]}}"
	b.click("nav a[href$=backtests]")
	b.fill("[name=changes]", "include: [/nowhere.yaml]")
	b.click("#backtest .primary")
	b.see("#outcome", "only a config file can read other files")
	b.fill("[name=changes]", changes)
	b.click("#backtest .primary")
	b.see("#outcome", "1 of 3 sessions would change")
	b.see(".cause", "refund_order now needs approval")
	b.see("ins .changed", "approval")
	b.click(".places a")
	b.see("#inspector", "Arguments of refund_order")

	// The same report, as a file from the command line.
	site.Write("candidate.yaml", "include: ["+example("support")+"]\n"+changes)
	site.Run("replay", "--all", "--against", "candidate.yaml", "--html", "report.html").Expect(1)
	b.do(chromedp.Navigate("file://" + site.Path("report.html")))
	b.see(".cause", "refund_order now needs approval")
	b.until("getComputedStyle(document.querySelector('ins')).display == 'block'")
	if file, _ := os.ReadFile(site.Path("report.html")); strings.Contains(string(file), "src=") || strings.Contains(string(file), "href=") {
		t.Error("the report refers to something outside it")
	}

	// The other theme stays chosen.
	const paper = "getComputedStyle(document.body).backgroundColor"
	b.open("workers")
	was := b.eval(paper)
	b.click("#theme")
	b.open("usage")
	b.until(paper + " != '" + was + "'")

	// No page is wider than a phone.
	b.do(chromedp.EmulateViewport(375, 700))
	for page, text := range map[string]string{
		"sessions": "Where is order", "sessions/" + id: "Fork from here", "chat/" + id: "R-7002", "usage": "Calls a day", "workers": "refund_order", "backtests": "Run",
	} {
		b.open(page)
		b.see("main", text)
		if got := b.eval("Math.max(document.body.scrollWidth, document.querySelector('main').scrollWidth)"); got != "375" {
			t.Errorf("%s is %s pixels wide", page, got)
		}
	}
	if refused := b.log("Content Security Policy"); refused != "" {
		t.Errorf("the console breaks its own policy: %s", refused)
	}
}

func TestOnlyATurnThatRanLinksToItsTrace(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t, "REEL_JAEGER_URL=http://jaeger.invalid")
	site.Write("old.jsonl", `{"id": "old", "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]}`)
	site.Run("import", "old.jsonl").Expect(0)
	server := site.Serve("-c", example("support"))
	server.Ask("old", "Where is order 1042?")
	v := visitAs(t, server, harness.Token)
	for page, want := range map[string]bool{"sessions/old?at=6": false, "sessions/old": true} {
		if got := strings.Contains(v.expect(http.StatusOK, http.MethodGet, page, ""), "jaeger.invalid/trace/"); got != want {
			t.Errorf("%s links to a trace: %v", page, got)
		}
	}
}
