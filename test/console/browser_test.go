// Package console tests the web console of the real binary, in headless Chromium and over plain HTTP.
package console

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// tab is a browser's tab. Its methods end the test if they fail.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site string

	mu sync.Mutex
	// logged holds what its pages have logged or thrown.
	logged []string
}

var signInLink = regexp.MustCompile(`http://\S+/console/signin/\S+`)

// signIn starts a browser that can reach only loopback, and opens the link that the server printed.
func signIn(t *testing.T, server *harness.Server) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.WindowSize(1400, 900), chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	b := (&tab{t: t, ctx: ctx, site: server.URL}).another()
	b.do(chromedp.Navigate(signInLink.FindString(server.Stderr())))
	return b
}

// another opens a tab in the same browser. The test fails if a script throws in it.
func (b *tab) another() *tab {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx)
	next := &tab{t: b.t, ctx: ctx, site: b.site}
	if err := chromedp.Do(ctx); err != nil {
		b.t.Fatal(err)
	}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			next.mu.Lock()
			next.logged = append(next.logged, fmt.Sprintf("%+v", message))
			next.mu.Unlock()
		}
	}()
	b.t.Cleanup(func() {
		cancel()
		if thrown := next.log("Uncaught"); thrown != "" {
			b.t.Errorf("a script threw: %s", thrown)
		}
	})
	return next
}

// log returns the logged messages that hold a text.
func (b *tab) log(text string) (found string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, message := range b.logged {
		if strings.Contains(message, text) {
			found += message + "\n"
		}
	}
	return found
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on a page that says:\n%s", err, b.text("body"))
	}
}

func (b *tab) open(page string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + "/console/" + page))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.readyState == 'complete' && document.querySelector(%q)", selector))
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// fill types over whatever a field holds.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.readyState == 'complete' && (field => (field.focus(), field.select(), true))(document.querySelector(%q))", selector))
	b.press(text)
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// eval returns an expression's value as text, or "" while it throws or the page is changing.
func (b *tab) eval(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	value, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return value
}

func (b *tab) text(selector string) string {
	return b.eval(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent).join('\\n')", selector))
}

func (b *tab) until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(harness.Patience); b.eval("Boolean("+expression+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never %s, on %s, which says:\n%s\n%s", expression, b.eval("location"), b.eval("document.body.innerText"), b.log(""))
		}
	}
}

// see waits until an element holds a text.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text))
}

func (b *tab) seeNo(selector, text string) {
	b.t.Helper()
	if got := b.text(selector); strings.Contains(got, text) {
		b.t.Errorf("%s shows %q:\n%s", selector, text, got)
	}
}
