package kernel

import (
	"sync/atomic"
	"time"

	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/protocol"
)

// adoptAfter gives whoever holds an adopted effect time to say so, before it is offered again.
const adoptAfter = protocol.BeatEvery + 200*time.Millisecond

// watch is what the kernel knows of an open effect beyond the log. Losing it costs only time.
type watch struct {
	session.Effect
	// since is when the wait for a worker began: time that no kernel was watching counts against nobody.
	since     time.Time
	nextOffer time.Time
	// offered says that some worker may have it.
	offered bool
	// sign is the last heartbeat that named it. It is written without the entry's lock.
	sign atomic.Pointer[sign]
}

type sign struct {
	heard time.Time
	// running is when it was first heard of as running, and zero while it is queued.
	running time.Time
}

func (w *watch) ref(id string) protocol.Ref {
	return protocol.Ref{SessionID: id, Seq: w.Seq, Attempt: w.Attempt}
}

// watchEffects makes the entry's watches match its open effects.
func (k *Kernel) watchEffects(e *entry, adopted bool) {
	if e.At.Frozen {
		k.unwatchAll(e)
		return
	}
	now := time.Now()
	k.mu.Lock()
	defer k.mu.Unlock()
	for seq, w := range e.watches {
		if effect, open := e.State.Effect(seq); !open || effect.Attempt != w.Attempt || effect.Binding.Route != w.Binding.Route {
			delete(e.watches, seq)
			delete(k.watches, w.ref(e.id))
		}
	}
	for _, effect := range e.State.Effects() {
		w := e.watches[effect.Seq]
		if w == nil {
			w = &watch{Effect: effect, since: latest(now, effect.NotBefore), nextOffer: effect.NotBefore, offered: adopted}
			if adopted {
				w.nextOffer = latest(w.nextOffer, now.Add(adoptAfter))
			}
			e.watches[effect.Seq], k.watches[w.ref(e.id)] = w, w
		}
		if effect.Nonce != "" && (w.Nonce == "" || w.sign.Load() == nil) { // a claim is a sign of life
			w.Nonce = effect.Nonce
			w.sign.Store(&sign{heard: now, running: now})
		}
	}
}

// excuse restarts the clock of each running attempt: while the log is away, a worker that has the answer cannot hand it in.
func (e *entry) excuse() {
	for _, w := range e.watches {
		if last := w.sign.Load(); last != nil && !last.running.IsZero() {
			w.sign.CompareAndSwap(last, &sign{heard: last.heard, running: time.Now()})
		}
	}
}

func (k *Kernel) unwatchAll(e *entry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range e.watches {
		delete(k.watches, w.ref(e.id))
	}
	clear(e.watches)
}

// hear notes the work that a worker holds.
func (k *Kernel) hear(worker *presence.Worker) {
	now := time.Now()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, ref := range worker.Queued {
		// A duplicate that waits in one worker's queue says nothing of a call that another has claimed.
		if w := k.watches[ref]; w != nil && w.Address == worker.Address && w.Nonce == "" {
			w.sign.Store(&sign{heard: now})
		}
	}
	for _, ref := range worker.Running {
		if w := k.watches[ref]; w != nil && w.Address == worker.Address {
			heard := &sign{heard: now, running: now}
			if last := w.sign.Load(); last != nil && !last.running.IsZero() && now.Sub(last.heard) < protocol.Silence {
				heard.running = last.running
			}
			w.sign.Store(heard)
		}
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
