package harness

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Patience bounds every wait. It is there to end a hung test, never to judge speed.
const Patience = 2 * time.Minute

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Gate holds calls in a mock until the test opens it.
type Gate struct {
	t       testing.TB
	arrived atomic.Int64
	opened  chan struct{}
	once    sync.Once
}

// NewGate returns a closed gate.
func NewGate(t testing.TB) *Gate { return &Gate{t: t, opened: make(chan struct{})} }

// Pass waits until the gate opens, and reports false if the caller went away first.
func (g *Gate) Pass(ctx context.Context) bool {
	g.arrived.Add(1)
	select {
	case <-g.opened:
		return true
	case <-ctx.Done():
		return false
	}
}

// Await waits until that many calls have come to the gate.
func (g *Gate) Await(calls int) {
	g.t.Helper()
	Eventually(g.t, "the calls reach the gate", func() bool { return g.arrived.Load() >= int64(calls) })
}

// Open lets every call through, from now on.
func (g *Gate) Open() { g.once.Do(func() { close(g.opened) }) }
