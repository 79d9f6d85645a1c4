//go:build unix

package chaos

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

const clients = 12

// shop is the world outside reel: a model, and tools that remember every run.
type shop struct {
	config string
	// unsafe holds the tools that must never run a call twice. A session uses each
	// once, since an unknown outcome would hold a second call for a person.
	unsafe []*harness.Tool
}

func newShop(t *testing.T) *shop {
	// Calls take long enough for a fault to find some in flight.
	dawdle := func(call harness.Arrival) {
		random := rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE(call.Body))))
		time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
	}
	work := func(call harness.Arrival) harness.Answer {
		dawdle(call)
		return harness.Answer{Body: "did " + string(call.Body)}
	}
	model := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		dawdle(r.Arrival)
		return harness.Obey(r)
	})
	charge, ship := harness.NewTool(t, "charge", work), harness.NewTool(t, "ship", work)
	lookup := harness.With(harness.NewTool(t, "lookup", work), "idempotent: true")
	return &shop{harness.Config(model, charge, ship, lookup), []*harness.Tool{charge, ship}}
}

// script returns a session's messages. No two calls anywhere have the same arguments.
func script(session string) []string {
	call := func(tool string) string { return fmt.Sprintf(`call %s {"job":"%s %s"}`, tool, tool, session) }
	return []string{call("charge") + "\n" + call("lookup"), call("ship")}
}

// exchange is a message that was acknowledged, and the turn that its client was then given.
type exchange struct {
	text string
	seq  uint64
	turn protocol.Turn
}

// load is clients that each run one session after another.
type load struct {
	*fleet
	running  sync.WaitGroup
	stopping atomic.Bool
	sessions atomic.Int64
	// turns counts those that each client has seen end.
	turns [clients]atomic.Int64

	mu        sync.Mutex
	exchanges map[string][]exchange
}

func (f *fleet) startLoad() *load {
	l := &load{fleet: f, exchanges: map[string][]exchange{}}
	f.t.Cleanup(l.running.Wait)
	for client := range clients {
		l.running.Go(func() {
			for !l.stopping.Load() && l.converse(client, fmt.Sprint("s", l.sessions.Add(1))) {
			}
		})
	}
	return l
}

// converse runs a session, and reports whether its client should go on.
func (l *load) converse(client int, session string) bool {
	for i, text := range script(session) {
		path, key := "/v1/sessions/"+session+"/messages", fmt.Sprint("Idempotency-Key: message-", i)
		var ended protocol.Turn
		acknowledged, err := l.insist(client, path, text, key)
		if err == nil {
			ended, err = l.insist(client+1, path+"?wait=true", text, key)
		}
		if err == nil && ended.Status != events.Completed {
			err = fmt.Errorf("its turn did not complete: %+v", ended)
		}
		if err != nil {
			if l.t.Context().Err() == nil {
				l.t.Errorf("session %s: %v", session, err)
			}
			return false
		}
		l.mu.Lock()
		l.exchanges[session] = append(l.exchanges[session], exchange{text, acknowledged.Message, ended})
		l.mu.Unlock()
		l.turns[client].Add(1)
	}
	return true
}

// insist sends a message as a careful client would: after no answer or a 503, again to the other gateway.
func (l *load) insist(gateway int, path, text, key string) (turn protocol.Turn, err error) {
	ctx, cancel := context.WithTimeout(l.t.Context(), harness.Patience)
	defer cancel()
	for ; ctx.Err() == nil; gateway++ {
		response, err := l.gateway(gateway).Try(ctx, http.MethodPost, path, harness.Content(text), key)
		switch {
		case err != nil || response.Status == http.StatusServiceUnavailable:
			time.Sleep(pollEvery)
		case response.Status == http.StatusOK || response.Status == http.StatusAccepted:
			return turn, json.Unmarshal(response.Body, &turn)
		default:
			return turn, fmt.Errorf("status %d: %s", response.Status, response.Body)
		}
	}
	return turn, fmt.Errorf("%s got no answer: %w", path, ctx.Err())
}

// awaitTurns waits until every client has seen that many more turns end.
func (l *load) awaitTurns(more int64) {
	var want [clients]int64
	for i := range want {
		want[i] = l.turns[i].Load() + more
	}
	for i := range want {
		harness.Eventually(l.t, "every client's session moves", func() bool { return l.t.Failed() || l.turns[i].Load() >= want[i] })
	}
	if l.t.Failed() {
		l.t.FailNow()
	}
}

// finish lets the clients end their sessions, once there have been enough.
func (l *load) finish(sessions int64) {
	for l.sessions.Load() < sessions {
		l.awaitTurns(1)
	}
	l.stopping.Store(true)
	l.running.Wait()
}
