package worker

import (
	"strings"
	"sync"
	"time"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Once a relay has sent for maxAhead jobs, it waits until the server has passed that on, or for maxWait.
const maxAhead, maxWait = 32, time.Second

// streamed is the text that a job has emitted.
type streamed struct {
	mu     sync.Mutex
	text   strings.Builder
	unsent []plugin.Delta
	sent   int
}

// Emit shows streamed text to whoever watches the session.
func (j *Job) Emit(delta plugin.Delta) {
	s := &j.streamed
	s.mu.Lock()
	s.text.WriteString(delta.Text)
	waiting := len(s.unsent)
	if waiting == 0 || !s.unsent[waiting-1].Join(delta) {
		s.unsent = append(s.unsent, delta)
	}
	s.mu.Unlock()
	if waiting == 0 {
		j.worker.relay.add(j)
	}
}

func (j *Job) sendDeltas() {
	s, w := &j.streamed, j.worker
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, delta := range s.unsent {
		_ = w.bus.Publish(w.service.Delta(j.SessionID), &protocol.Delta{Ref: j.Ref, Nonce: j.nonce, Index: s.sent, Delta: delta})
		s.sent++
	}
	s.unsent = s.unsent[:0]
}

func (s *streamed) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// relay sends a worker's deltas in rounds, and never gets far ahead of the server.
// Under load tokens then wait here, where they can be joined, and not in a queue that only grows.
type relay struct {
	ahead int // used only by whoever set busy

	mu      sync.Mutex
	waiting []*Job
	busy    bool
}

func (r *relay) add(j *Job) {
	r.mu.Lock()
	first := !r.busy
	if r.busy = true; !first {
		r.waiting = append(r.waiting, j)
	}
	r.mu.Unlock()
	if !first {
		return
	}
	r.send(j) // an idle relay spares a token the hand-over
	if round := r.next(); round != nil {
		go func() {
			for ; round != nil; round = r.next() {
				r.send(round...)
			}
		}()
	}
}

func (r *relay) send(round ...*Job) {
	for _, j := range round {
		j.sendDeltas()
	}
	if r.ahead += len(round); r.ahead >= maxAhead {
		r.ahead = 0
		_ = round[0].worker.bus.Conn.FlushTimeout(maxWait)
	}
}

// next returns the next round, or nil and leaves the relay idle.
func (r *relay) next() (round []*Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	round, r.waiting, r.busy = r.waiting, nil, r.waiting != nil
	return round
}
