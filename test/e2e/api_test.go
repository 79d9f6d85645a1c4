//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func TestAPIRefusesBadRequests(t *testing.T) {
	server := newSite(t, obedient(t)).Serve()
	hello := harness.Content("hello")
	for _, header := range []string{"Authorization:", "Authorization: Bearer", "Authorization: Bearer wrong", "Authorization: " + harness.Token} {
		server.Post("/v1/sessions/s/messages", hello, header).Expect(http.StatusUnauthorized)
		server.Get("/v1/sessions/s/events", header).Expect(http.StatusUnauthorized)
		server.Get("/v1/nothing", header).Expect(http.StatusUnauthorized)
		server.Get("/healthz", header).Expect(http.StatusOK)
		harness.Eventually(t, "it is ready", func() bool { return server.Get("/readyz", header).Status == http.StatusOK })
	}
	for _, c := range []struct {
		call, body string
		status     int
		says       string
	}{
		{"POST /v1/sessions/s/messages", ``, 400, "empty"},
		{"POST /v1/sessions/s/messages", `{"content":" "}`, 400, "empty"},
		{"POST /v1/sessions/s/messages", `{"content":`, 400, "not valid JSON"},
		{"POST /v1/sessions/s/messages", "{\"content\":\"\xff\"}", 400, "UTF-8"},
		{"POST /v1/sessions/s/messages", `["hello"]`, 400, "JSON object"},
		{"POST /v1/sessions/s/messages", `{"content":1}`, 400, "content"},
		{"POST /v1/sessions/s/messages", `{"contnet":"hello"}`, 400, "contnet"},
		{"POST /v1/sessions/s/messages", `{"content":"hello","mode":"rush"}`, 400, "rush"},
		{"POST /v1/sessions/s/messages", `{"content":"hello","agent":"defaults"}`, 400, "did you mean"},
		{"POST /v1/sessions/s/messages?wait=perhaps", hello, 400, "perhaps"},
		{"POST /v1/sessions/a.b/messages", hello, 400, "letters, digits"},
		{"POST /v1/sessions/%3E/messages?wait=true", hello, 400, "letters, digits"},
		{"GET /v1/sessions/*/events", ``, 400, "letters, digits"},
		{"GET /v1/sessions?status=asleep", ``, 400, "asleep"},
		{"GET /v1/sessions?usr=ann", ``, 400, "did you mean"},
		{"GET /v1/sessions?limit=-1", ``, 400, "limit"},
		{"GET /v1/sessions?after=nonsense", ``, 400, "nonsense"},
		// None of the above created the session.
		{"GET /v1/sessions/s", ``, 404, "no session"},
		{"GET /v1/sessions/s/events", ``, 404, "no session"},
		{"POST /v1/sessions/s/cancel", ``, 404, "no session"},
		{"POST /v1/sessions/s/approve", ``, 404, "no session"},
		{"POST /v1/sessions/s/replay", ``, 404, "no session"},
		{"GET /v1/nothing", ``, 404, "/v1/nothing"},
	} {
		method, path, _ := strings.Cut(c.call, " ")
		response, err := server.Try(t.Context(), method, path, c.body)
		if err != nil {
			t.Fatal(err)
		}
		var verdict protocol.Verdict
		if response.Decode(&verdict); response.Status != c.status || verdict.Error == nil || !strings.Contains(verdict.Error.Message, c.says) {
			t.Errorf("%s %s: want %d and %q, got %d %s", c.call, c.body, c.status, c.says, response.Status, response.Body)
		}
	}
}

func TestAPIAnswersAndLists(t *testing.T) {
	server := newSite(t, obedient(t), harness.NewTool(t, "lookup", harness.Returns("shipped"))).Serve()
	turn := server.Ask("first", "call lookup {}")
	replied(t, turn, "shipped")
	equal(t, "the usage of two model calls", turn.Usage, events.Usage{Input: 20, Output: 10})
	replied(t, server.Get("/v1/sessions/first").Turn(), "shipped")
	server.Post("/v1/sessions/second/messages?wait=true", "\uFEFF"+`{"content":"hi","user":"ann"}`+"\r\n").Expect(http.StatusOK)
	server.Post("/v1/sessions/second/messages", `{"content":"hi","user":"bob"}`).Expect(http.StatusConflict)

	list := func(query string) (ids, next string) {
		var page api.List
		server.Get("/v1/sessions?" + query).Expect(http.StatusOK).Decode(&page)
		for _, s := range page.Sessions {
			ids += s.SessionID + ";"
		}
		return ids, page.Next
	}
	_, next := list("limit=1")
	for query, want := range map[string]string{"": "second;first;", "limit=1": "second;", "after=" + next: "first;", "user=ann": "second;", "tool=lookup": "first;", "user=bob": ""} {
		got, _ := list(query)
		equal(t, "sessions with "+query, got, want)
	}
	contains(t, string(server.Post("/v1/sessions/first/replay", "").Expect(http.StatusOK).Body), `"identical":1`)
}

func TestMessagesQueueBehindATurn(t *testing.T) {
	gate := harness.NewGate(t)
	provider := hesitant(t, gate)
	server := newSite(t, provider).Serve()
	equal(t, "an accepted message", server.Send("s", "hold").Status, events.Running)
	gate.Await(1)
	server.Send("s", "second", "Idempotency-Key: 2")
	server.Send("s", "third")
	server.Post("/v1/sessions/s/messages", `{"content":"never","mode":"reject"}`).Expect(http.StatusConflict)
	equal(t, "the session", server.Get("/v1/sessions/s").Turn().Status, events.Running)
	equal(t, "requests while the first is open", provider.Count(), 1)

	gate.Open()
	replied(t, server.Await("s"), "you said: third")
	replied(t, server.Ask("s", "second", "Idempotency-Key: 2"), "you said: second")
	contains(t, string(provider.Arrivals()[2].Body),
		`"hold"},{"role":"assistant","content":"you said: hold"},{"role":"user","content":"second"},{"role":"assistant","content":"you said: second"},{"role":"user","content":"third"}]`)
	server.Post("/v1/sessions/s/messages", `{"content":"now it is idle","mode":"reject"}`).Expect(http.StatusAccepted)
}

func TestConcurrentMessagesGetTheirOwnTurns(t *testing.T) {
	server := newSite(t, obedient(t)).Serve()
	var senders sync.WaitGroup
	for i := range 60 {
		senders.Go(func() { // each of 20 messages is sent three times
			text := fmt.Sprint("message ", i%20)
			turn, err := server.TryAsk(t.Context(), "s", text, "Idempotency-Key: "+text)
			equal(t, text, err, nil)
			replied(t, turn, "you said: "+text)
		})
	}
	senders.Wait()
	equal(t, "logged messages", len(harness.Payloads[*events.UserMessage](server.Events("s"))), 20)
}

func TestAnIdempotencyKeyOutlivesARestart(t *testing.T) {
	provider := obedient(t)
	site := newSite(t, provider)
	for range 2 {
		server := site.Serve()
		replied(t, server.Ask("s", "once", "Idempotency-Key: k"), "you said: once")
		server.Kill()
	}
	equal(t, "requests", provider.Count(), 1)
}

func TestADisconnectDoesNotCancel(t *testing.T) {
	gate := harness.NewGate(t)
	provider := hesitant(t, gate)
	server := newSite(t, provider).Serve()
	ctx, disconnect := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	asking.Go(func() { _, _ = server.TryAsk(ctx, "s", "hold") })
	gate.Await(1)
	disconnect()
	asking.Wait()
	equal(t, "the session", server.Get("/v1/sessions/s").Turn().Status, events.Running)
	gate.Open()
	replied(t, server.Await("s"), "you said: hold")
	equal(t, "requests", provider.Count(), 1)
}

func TestCancelEndsOnlyTheRunningTurn(t *testing.T) {
	gate := harness.NewGate(t)
	provider := hesitant(t, gate)
	site := newSite(t, provider)
	server := site.Serve()
	server.Send("s", "hold", "Idempotency-Key: k")
	gate.Await(1)
	server.Send("s", "hold")
	equal(t, "the turn", server.Post("/v1/sessions/s/cancel", "", "Idempotency-Key: k").Expect(http.StatusOK).Turn().Status, events.Cancelled)
	gate.Await(2)
	server.Post("/v1/sessions/s/cancel", "", "Idempotency-Key: k").Expect(http.StatusOK) // a repeat leaves the next turn alone
	harness.Eventually(t, "the model call is dropped", func() bool { return provider.Arrivals()[0].Context.Err() != nil })
	gate.Open()
	replied(t, server.Await("s"), "you said: hold")
	server.Post("/v1/sessions/s/cancel", "").Expect(http.StatusConflict)
	site.Audit()
}

func TestApprovalsOverHTTP(t *testing.T) {
	t.Parallel()
	site, refund := harness.NewSite(t), harness.NewTool(t, "refund", harness.Returns("refunded"))
	site.Write("reel.yaml", harness.Config(obedient(t), refund)+"    approve: [refund]\n")
	server := site.Serve()
	pending := server.Ask("s", "call refund {\"id\":1}\ncall refund {\"id\":2}").Pending
	server.Post("/v1/sessions/s/approve", "").Expect(http.StatusBadRequest)
	equal(t, "refunds before approval", refund.Count(), 0)

	turn := server.Post("/v1/sessions/s/deny?wait=true", fmt.Sprintf(`{"call":%d,"reason":"too old"}`, pending[0].Seq)).Expect(http.StatusOK).Turn()
	equal(t, "with one call left", turn.Status, events.Waiting)
	for range 2 {
		turn = server.Post("/v1/sessions/s/approve?wait=true", "", "Idempotency-Key: k").Expect(http.StatusOK).Turn()
		contains(t, turn.Reply, "too old | refunded")
	}
	server.Post("/v1/sessions/s/approve", "").Expect(http.StatusConflict)
	equal(t, "refunds", refund.Count(), 1)
	equal(t, "the refund", string(refund.Arrivals()[0].Body), `{"id":2}`)
}
