package presence

import (
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/protocol"
)

// AnnounceUnstarted beats for a plugin that has failed to start, and so has no worker to say why. Call leave once.
func AnnounceUnstarted(b *bus.Bus, address protocol.Address, offer protocol.Offer, problem string) (leave func()) {
	beat := protocol.Beat{V: protocol.Version, Worker: NewID(), Host: Host(), Offer: offer, State: protocol.Unstarted, Problem: problem}
	calls, stop, stopped := make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	sub, _ := b.Subscribe(protocol.RollCall, func(*nats.Msg) { // without it, the next tick answers
		select {
		case calls <- struct{}{}:
		default:
		}
	})
	go func() {
		defer close(stopped)
		for tick := time.Tick(protocol.BeatEvery); ; {
			if _ = b.Publish(address.Beat(), &beat); beat.State == protocol.Gone {
				return
			}
			select {
			case <-tick:
			case <-calls:
			case <-stop:
				beat.State = protocol.Gone
			}
		}
	}()
	return func() {
		_ = sub.Unsubscribe()
		close(stop)
		<-stopped
	}
}

// hearUnstarted takes a beat if it is one of AnnounceUnstarted's. They are kept apart, since no agent may be bound to their offers.
func (r *Roster) hearUnstarted(worker *Worker) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if worker.State != protocol.Unstarted && r.unstarted[worker.Worker] == nil {
		return false
	}
	maps.DeleteFunc(r.unstarted, func(_ string, w *Worker) bool { return !w.alive() })
	r.unstarted[worker.Worker] = worker
	return true
}

// Unstarted returns the plugins that live processes have failed to start, by kind and name.
func (r *Roster) Unstarted() []*Worker {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(r.unstarted), byName), func(w *Worker) bool { return !w.alive() })
}
