// Package recorder follows the log and keeps what can be derived from it in Pebble: the session list, each
// session's words, usage and failures, the sessions with work in flight, and snapshots. Deleting its
// directory costs only time. It also feeds the log to observers.
package recorder

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/telemetry/metrics"
)

// Name is the service's name.
const Name = "recorder"

// ErrLocked means that another process's recorder has the directory.
var ErrLocked = errors.New("another recorder has the directory")

// pollEvery lets commits gather, which costs the writers far less than a push for each. Queries do not wait for it.
const pollEvery = 500 * time.Millisecond

// gatherBytes is how much of the log is gathered for one batch. A busy session's row is then written once for many commits.
const gatherBytes = 4 << 20

// Options is what a recorder needs.
type Options struct {
	Bus    *bus.Bus
	Log    *sessionlog.Log
	Dir    string
	Logger *slog.Logger
	// Guest marks a recorder that a passing command brought along.
	Guest bool
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// Recorder is a running recorder.
type Recorder struct {
	Options
	ctx    context.Context
	stop   context.CancelFunc
	store  *store
	beacon *presence.Beacon
	subs   []*nats.Subscription
	tasks  sync.WaitGroup
	// inUse is held for reading by each query, so that Stop can wait for them.
	inUse sync.RWMutex

	// cursor is a lock too: whoever takes it may record.
	cursor     chan *sessionlog.Cursor
	checkpoint atomic.Uint64
	// clean is the last checkpoint at which no file held anything of an erased session.
	clean atomic.Uint64
	// due holds the sessions that want a new snapshot.
	due chan string

	damaged prometheus.Counter
}

// Start opens the directory and starts to follow the log.
func Start(ctx context.Context, opts Options) (_ *Recorder, err error) {
	r := &Recorder{Options: opts, cursor: make(chan *sessionlog.Cursor, 1), due: make(chan string, 1024)}
	if r.store, err = openStore(ctx, opts); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.damaged = metrics.Damaged(nil, Name)
	r.cursor <- r.Log.Follow(r.store.opened)
	r.checkpoint.Store(r.store.opened)
	if err = r.listen(); err == nil {
		r.beacon, err = presence.AnnounceCopy(r.Bus, Name, r.Guest)
	}
	if err != nil {
		r.Stop()
		return nil, err
	}
	r.registerMetrics()
	r.tasks.Go(r.follow)
	r.tasks.Go(r.keepSnapshots)
	r.tasks.Go(r.keepObservers)
	return r, nil
}

// Checkpoint returns the stream sequence of the last commit that is recorded.
func (r *Recorder) Checkpoint() uint64 { return r.checkpoint.Load() }

// Stop closes the directory.
func (r *Recorder) Stop() {
	if r.beacon != nil {
		r.beacon.Leave()
	}
	for _, sub := range r.subs {
		_ = sub.Drain()
	}
	r.stop()
	r.tasks.Wait()
	r.inUse.Lock()
	defer r.inUse.Unlock()
	(<-r.cursor).Close()
	r.store.close()
}

func (r *Recorder) follow() {
	for failures := 0; ; {
		err := r.catchUp(r.ctx, math.MaxUint64)
		r.beacon.SetClean(r.clean.Load())
		if failures++; err == nil {
			failures = 0
		} else if failures == 10 && r.ctx.Err() == nil {
			r.Logger.Warn("cannot follow the log", "error", err)
		}
		if !bus.Sleep(r.ctx, pollEvery) {
			return
		}
	}
}

// catchUp records commits through a stream sequence, or until there are no more.
func (r *Recorder) catchUp(ctx context.Context, through uint64) (err error) {
	for more := true; more && err == nil && r.Checkpoint() < through; {
		select {
		case cursor := <-r.cursor:
			if more, err = r.recordBatch(cursor); err == nil {
				err = r.store.scrub(r.ctx)
			}
			if err == nil {
				r.clean.Store(r.Checkpoint())
			}
			r.cursor <- cursor
		case <-ctx.Done():
		}
		err = errors.Join(err, ctx.Err())
	}
	return err
}

func (r *Recorder) recordBatch(cursor *sessionlog.Cursor) (more bool, err error) {
	commits, more, err := cursor.Gather(r.ctx, gatherBytes)
	if err != nil || len(commits) == 0 {
		return false, err
	}
	if err := r.record(commits); err != nil {
		cursor.Close()
		cursor.After = r.Checkpoint()
		return false, err
	}
	r.checkpoint.Store(cursor.After)
	return more, nil
}
