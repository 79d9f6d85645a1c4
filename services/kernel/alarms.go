package kernel

import (
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// alarm is a session's next deadline. It needs no entry or goroutine, so many sessions can wait for a person.
type alarm struct {
	at     time.Time
	stream uint64 // the commit that it was set as of
	timer  *time.Timer
}

// setAlarm makes the session's alarm match its state. The caller holds both locks.
func (k *Kernel) setAlarm(e *entry) {
	if e.Snapshot == nil || !k.share.owns(protocol.Partition(e.id)) {
		return
	}
	at, old := e.State.Deadline(), k.alarms[e.id]
	if e.At.Frozen {
		at = time.Time{}
	}
	if old != nil && old.at.Equal(at) {
		old.stream = e.At.Stream
		return
	}
	if old != nil {
		old.timer.Stop()
		delete(k.alarms, e.id)
	}
	if id := e.id; !at.IsZero() {
		a := &alarm{at: at, stream: e.At.Stream}
		a.timer = time.AfterFunc(time.Until(at)+time.Millisecond, func() { k.spawn(func() { k.ring(id, a) }) })
		k.alarms[id] = a
	}
}

// ring logs that a deadline has come. An alarm that is still set afterwards rings again.
func (k *Kernel) ring(id string, a *alarm) {
	_ = k.with(id, func(e *entry) error {
		if e.State.Seq == 0 {
			return nil
		}
		return k.feed(e, events.Event{Actor: session.Actor, Payload: &events.Timer{}})
	})
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.alarms[id] != a:
	case k.share.terms[protocol.Partition(id)].Load() == 0:
		delete(k.alarms, id)
	default:
		a.timer.Reset(time.Second)
	}
}
