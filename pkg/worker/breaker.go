package worker

import (
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// faultLimit is how many faults in a row make a plugin unavailable.
	faultLimit = 5
	// The longest pause is well below the kernel's patience, so work waits through it.
	firstPause, maxPause = 250 * time.Millisecond, 5 * time.Second
)

// breaker counts a plugin's faults.
type breaker struct {
	faults  int
	pause   time.Duration
	problem string
}

// observe takes a plugin that keeps failing out of the work queue for a while, so that
// healthy replicas get its work. After the pause one more fault doubles it, and one success resets it.
func (w *Worker) observe(err error) {
	w.mu.Lock()
	b := &w.breaker
	if err == nil || !isFault(failureOf(err).Kind) {
		b.faults, b.pause = 0, 0
		w.mu.Unlock()
		return
	}
	b.faults++
	trip := b.faults >= faultLimit && w.state == protocol.Ready
	if trip {
		w.state, b.problem, b.pause = protocol.Unavailable, w.describe(err), min(max(2*b.pause, firstPause), maxPause)
	}
	pause, problem := b.pause, b.problem
	w.mu.Unlock()
	if trip {
		w.service.Log.Warn("the plugin keeps failing", "error", problem, "pause", pause)
		_ = w.setState(protocol.Unavailable)
		time.AfterFunc(pause, func() { _ = w.setState(protocol.Ready) })
	}
}

// isFault tells a plugin that is unwell from one that was given a bad request.
func isFault(kind events.FailureKind) bool {
	switch kind {
	case events.KindPlugin, events.KindTimeout, events.KindNetwork, events.KindServer:
		return true
	}
	return false
}
