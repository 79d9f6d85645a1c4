// Package kernel is the log's only writer. It takes each input, decides what follows, commits
// both, and only then answers the sender and offers the new work to workers.
//
// A kernel keeps nothing of its own: any can pick up any session from the log. Kernels share the
// partitions to avoid wasted work, but it is the log's fence that keeps two from forking a session.
package kernel

import (
	"context"
	"log/slog"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/crew"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/shelf"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/protocol"
)

// Name is the service's name.
const Name = "kernel"

// DefaultMaxRunning is the default of Options.MaxRunning.
const DefaultMaxRunning = 10_000

// restingBytes bounds the states kept for sessions with nothing in flight.
const restingBytes = 16 << 20

// Options is what a kernel needs.
type Options struct {
	Bus     *bus.Bus
	Log     *sessionlog.Log
	Machine *session.Machine
	Logger  *slog.Logger
	// Guest marks a kernel that a passing command brought along.
	Guest bool
	// MaxRunning is the most sessions with work in flight. Past it, messages that would add one are refused.
	MaxRunning int
	Retention  retention.Policy
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// Kernel is a running kernel.
type Kernel struct {
	Options
	ctx     context.Context
	stop    context.CancelFunc
	tasks   sync.WaitGroup
	roster  *presence.Roster
	beacon  *presence.Beacon
	share   share
	meters  *meters
	resting *shelf.Shelf[*snapshot.Snapshot]

	keeper *retention.Keeper
	// jobs holds the archivings and erasures that commands are waiting for.
	jobs     singleflight.Group
	archives *nats.Subscription

	mu      sync.Mutex
	stopped bool
	active  map[string]*entry
	watches map[protocol.Ref]*watch
	alarms  map[string]*alarm
}

// Start starts a kernel. If it is the only one, it takes commands by the time that Start returns.
func Start(opts Options) (_ *Kernel, err error) {
	k := &Kernel{
		Options: opts, meters: newMeters(opts.Metrics), resting: shelf.New[*snapshot.Snapshot](restingBytes),
		active: map[string]*entry{}, watches: map[protocol.Ref]*watch{}, alarms: map[string]*alarm{},
	}
	k.share.gained = make(chan struct{}, 1)
	if k.roster, err = presence.Watch(k.Bus, k.hear); err != nil {
		return nil, err
	}
	alone := !presence.Anyone(k.Bus, Name)
	if k.beacon, err = presence.Announce(k.Bus, Name, k.Guest); err != nil {
		k.roster.Close()
		return nil, err
	}
	k.ctx, k.stop = context.WithCancel(context.Background())
	k.keeper = &retention.Keeper{Policy: k.Retention, Log: k.Log, Sessions: k, Logger: k.Logger}
	if k.archives, err = k.Log.ServeArchives(k.ctx, k.spawn); err != nil {
		k.Stop()
		return nil, err
	}
	k.registerGauges()
	joined := make(chan struct{})
	k.tasks.Go(func() { k.keepShare(alone, sync.OnceFunc(func() { close(joined) })) })
	k.tasks.Go(k.keepSweeping)
	k.tasks.Go(func() { k.keeper.Run(k.ctx) })
	if alone {
		<-joined
	}
	return k, nil
}

// Stop hands the partitions over and waits for the commits in flight.
func (k *Kernel) Stop() {
	k.beacon.Leave()
	_ = k.archives.Unsubscribe()
	k.mu.Lock()
	k.stopped = true
	k.mu.Unlock()
	k.stop()
	k.tasks.Wait()
	k.roster.Close()
}

// begin counts a task for Stop to wait for, and reports false if the kernel has stopped.
func (k *Kernel) begin() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.stopped {
		k.tasks.Add(1)
	}
	return !k.stopped
}

// spawn runs a task in the background, unless the kernel has stopped.
func (k *Kernel) spawn(task func()) bool {
	ok := k.begin()
	if ok {
		crew.Go(func() {
			defer k.tasks.Done()
			task()
		})
	}
	return ok
}
