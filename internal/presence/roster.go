package presence

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/protocol"
)

// Worker is a worker's latest beat for one plugin.
type Worker struct {
	protocol.Address
	protocol.Beat
	// Since is when it was first heard, and Seen when last.
	Since, Seen time.Time
}

func (w *Worker) alive() bool {
	return w.State != protocol.Gone && time.Since(w.Seen) < protocol.Silence
}

type member struct {
	Service
	seen time.Time
}

// Roster knows who is alive.
type Roster struct {
	bus    *bus.Bus
	subs   []*nats.Subscription
	onBeat func(*Worker)

	mu       sync.RWMutex
	services map[string]member
	workers  map[protocol.Address]map[string]*Worker
	// unstarted holds beats by their ids.
	unstarted map[string]*Worker
	changed   chan struct{}
}

// Watch starts to listen, and calls the roll. If onBeat is not nil, it gets every worker's beat.
func Watch(b *bus.Bus, onBeat func(*Worker)) (*Roster, error) {
	r := &Roster{
		bus: b, onBeat: onBeat, changed: make(chan struct{}),
		services: map[string]member{}, workers: map[protocol.Address]map[string]*Worker{}, unstarted: map[string]*Worker{},
	}
	for subject, handle := range map[string]nats.MsgHandler{serviceSubject + "*": r.hearService, protocol.Everyone.Beat(): r.hearWorker} {
		sub, err := b.Subscribe(subject, handle)
		if err != nil {
			r.Close()
			return nil, err
		}
		r.subs = append(r.subs, sub)
	}
	r.CallRoll()
	return r, nil
}

// CallRoll asks everyone to beat now.
func (r *Roster) CallRoll() { _ = r.bus.Conn.Publish(protocol.RollCall, nil) }

// Settle calls the roll and waits for the answers. If nobody is there, it returns at once.
func (r *Roster) Settle() {
	_, _ = r.bus.Conn.Request(protocol.RollCall, nil, 200*time.Millisecond) // answers are beats, never replies
}

// Close stops listening.
func (r *Roster) Close() {
	for _, sub := range r.subs {
		_ = sub.Unsubscribe()
	}
}

func (r *Roster) hearService(msg *nats.Msg) {
	var service Service
	if json.Unmarshal(msg.Data, &service) != nil || msg.Subject != serviceSubject+service.Name {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.services, func(_ string, m member) bool { return time.Since(m.seen) > Lease })
	key := service.Name + " " + service.ID
	_, known := r.services[key]
	if r.services[key] = (member{service, time.Now()}); service.Gone {
		delete(r.services, key)
	}
	if !known || service.Gone {
		r.notify()
	}
}

func (r *Roster) hearWorker(msg *nats.Msg) {
	worker := &Worker{Address: protocol.Sender(msg.Subject), Since: time.Now(), Seen: time.Now()}
	if json.Unmarshal(msg.Data, &worker.Beat) != nil || worker.V != protocol.Version || r.hearUnstarted(worker) {
		return
	}
	r.mu.Lock()
	peers := r.workers[worker.Address]
	if peers == nil {
		peers = map[string]*Worker{}
		r.workers[worker.Address] = peers
	}
	before := peers[worker.Worker]
	if before != nil {
		worker.Since = before.Since
	}
	// The dead are forgotten only now, so that a plugin's last offer outlives its last worker.
	maps.DeleteFunc(peers, func(_ string, w *Worker) bool { return !w.alive() })
	peers[worker.Worker] = worker
	if before == nil || before.State != worker.State {
		r.notify()
	}
	r.mu.Unlock()
	if r.onBeat != nil {
		r.onBeat(worker)
	}
}

func (r *Roster) notify() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// Changed returns a channel that is closed when someone next arrives, leaves or changes state.
// Someone who falls silent drops out without that.
func (r *Roster) Changed() <-chan struct{} {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.changed
}

// Services returns the live replicas of a service, or with "" of all, the oldest first.
func (r *Roster) Services(name string) (live []Service) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, m := range r.services {
		if (name == "" || m.Name == name) && time.Since(m.seen) < Lease {
			live = append(live, m.Service)
		}
	}
	slices.SortFunc(live, func(a, b Service) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID)) })
	return live
}

// Workers returns the live workers of every plugin, by kind and name.
func (r *Roster) Workers() (live []*Worker) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, peers := range r.workers {
		for _, w := range peers {
			if w.alive() {
				live = append(live, w)
			}
		}
	}
	slices.SortFunc(live, byName)
	return live
}

func byName(a, b *Worker) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Worker, b.Worker))
}

// Find returns the best worker of a plugin among those that match: one that is ready before one
// that is not or has died, and then the newest. It returns nil if none was ever heard.
func (r *Roster) Find(address protocol.Address, match func(*Worker) bool) (best *Worker) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, w := range r.workers[address] {
		if match(w) && (best == nil || w.Ready() && !best.Ready() || w.Ready() == best.Ready() && w.Since.After(best.Since)) {
			best = w
		}
	}
	return best
}

// OnRoute is Find among the live workers of one route.
func (r *Roster) OnRoute(address protocol.Address, route string) *Worker {
	return r.Find(address, func(w *Worker) bool {
		return (w.Route == route || slices.Contains(w.Also, route)) && w.alive() && !w.Dry
	})
}

// Ready reports whether the worker, which may be nil, takes new work.
func (w *Worker) Ready() bool { return w != nil && w.State == protocol.Ready && w.alive() }
