// Package presence tracks who is alive, from the beats of services and workers.
// Beats go over core NATS, so they flow through a leader election and leave nothing to clean up.
package presence

import (
	"crypto/rand"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/version"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// ServiceBeat is how often a service beats.
	ServiceBeat = 500 * time.Millisecond
	// Lease is how long a service counts as alive after a beat.
	Lease = 2500 * time.Millisecond

	// Each is followed by a service's name, so that NATS permissions decide who may speak as a kernel.
	serviceSubject = "reel.service."
	probeSubject   = "reel.probe."
)

// Service is the beat of one replica of a service.
type Service struct {
	Name    string `json:"service"`
	ID      string `json:"id"`
	Host    string `json:"host,omitzero"`
	Version string `json:"version,omitzero"`
	// Guest marks one that a passing command brought along. It works only while no other can.
	Guest     bool      `json:"guest,omitzero"`
	StartedAt time.Time `json:"started_at"`
	SentAt    time.Time `json:"sent_at"`
	Gone      bool      `json:"gone,omitzero"`
	// Clean is set by a service that keeps a copy of the log. It has nothing of a session whose tombstone is at or before that stream sequence.
	Clean *uint64 `json:"clean,omitzero"`
	// Feeds says how far a recorder has brought each observer that erases.
	Feeds map[string]Feed `json:"feeds,omitempty"`
}

// Feed is an observer's progress.
type Feed struct {
	// Through is the stream sequence of the last commit that it has dealt with.
	Through uint64 `json:"through"`
	// Problem says why it has got no further, if it has failed.
	Problem string `json:"problem,omitzero"`
}

// NewID returns an id for a replica or a worker.
func NewID() string { return rand.Text()[:12] }

// Host returns the machine's name, for people to find a process by.
func Host() string {
	name, _ := os.Hostname()
	return name
}

// Beacon beats for a service.
type Beacon struct {
	bus  *bus.Bus
	self Service
	subs []*nats.Subscription
	stop chan struct{}

	mu sync.Mutex // orders beats, so that none follows the last
}

// Announce starts to beat for a new replica of a service.
func Announce(b *bus.Bus, name string, guest bool) (*Beacon, error) {
	return announce(b, name, guest, nil)
}

// AnnounceCopy is Announce for a service that keeps a copy of the log. An erasure waits for its SetClean.
func AnnounceCopy(b *bus.Bus, name string, guest bool) (*Beacon, error) {
	return announce(b, name, guest, new(uint64))
}

func announce(b *bus.Bus, name string, guest bool, clean *uint64) (*Beacon, error) {
	beacon := &Beacon{bus: b, stop: make(chan struct{}), self: Service{
		Name: name, ID: NewID(), Host: Host(), Version: version.String(), Guest: guest, StartedAt: time.Now().UTC(), Clean: clean,
		Feeds: map[string]Feed{},
	}}
	for _, subject := range []string{protocol.RollCall, probeSubject + name} {
		sub, err := b.Subscribe(subject, func(msg *nats.Msg) {
			beacon.beat(false)
			if subject != protocol.RollCall {
				_ = b.Publish(msg.Reply, name)
			}
		})
		if err != nil {
			return nil, err
		}
		beacon.subs = append(beacon.subs, sub)
	}
	beacon.beat(false)
	go func() {
		for tick := time.Tick(ServiceBeat); ; {
			select {
			case <-tick:
				beacon.beat(false)
			case <-beacon.stop:
				return
			}
		}
	}()
	return beacon, nil
}

// ID returns the replica's id.
func (b *Beacon) ID() string { return b.self.ID }

// SetClean sets what its next beats say in Service.Clean.
func (b *Beacon) SetClean(through uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.self.Clean = &through
}

// SetFeed sets what its next beats say of an observer. The zero Feed says nothing.
func (b *Beacon) SetFeed(observer string, feed Feed) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.self.Feeds[observer] = feed; feed == (Feed{}) {
		delete(b.self.Feeds, observer)
	}
}

func (b *Beacon) beat(last bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.self.Gone {
		b.self.SentAt, b.self.Gone = time.Now(), last
		_ = b.bus.Publish(serviceSubject+b.self.Name, &b.self) // the next beat follows soon
	}
}

// Leave tells the others that the replica is gone, so that they need not wait out its lease.
func (b *Beacon) Leave() {
	close(b.stop)
	for _, sub := range b.subs {
		_ = sub.Unsubscribe()
	}
	b.beat(true)
}

// Anyone reports whether a replica of the service answers. If none is connected, it says so at once.
func Anyone(b *bus.Bus, name string) bool {
	_, err := b.Conn.Request(probeSubject+name, nil, time.Second)
	return err == nil
}
