package kernel

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

var errMoved = protocol.Errorf(protocol.CodeUnavailable, "the session is moving to another kernel")

// entry is a session that is being worked on or has work in flight. At rest, a session has no entry, goroutine or timer.
type entry struct {
	id     string
	users  int           // under Kernel.mu
	stream atomic.Uint64 // of the last commit that it knows

	// mu is held from a decision until its commit, so nobody sees what is not on disk.
	mu sync.Mutex
	// Snapshot is nil if the log has to be read again.
	*snapshot.Snapshot
	watches map[uint64]*watch
	timer   *time.Timer
}

// with runs act on a session. What act makes of a kept state counts only once the log has confirmed
// that state: by taking its commit, or by ending where the state does. Otherwise act runs again.
func (k *Kernel) with(id string, act func(*entry) error) error {
	e := k.acquire(id)
	defer k.release(e)
	for attempt := range 4 {
		if !k.share.owns(protocol.Partition(id)) {
			break
		}
		kept := e.Snapshot != nil
		if !kept {
			find := k.Log.Latest
			if attempt == 0 {
				find = k.Log.Glance
			}
			if err := k.loadTo(e, find); err != nil {
				return err
			}
			kept = attempt == 0 && e.At.Stream == 0 // a glance does not prove that a session is new
		}
		before := e.At
		err := act(e)
		if errors.Is(err, sessionlog.ErrConflict) {
			continue
		}
		if !kept || e.Snapshot == nil || e.At != before {
			return err
		}
		if err := k.load(e); err != nil {
			return err
		}
		if e.At == before {
			return err
		}
	}
	return errMoved
}

func (k *Kernel) acquire(id string) *entry {
	k.mu.Lock()
	e := k.active[id]
	if e == nil {
		e = &entry{id: id, Snapshot: k.resting.Take(id), watches: map[uint64]*watch{}}
		k.active[id] = e
	}
	e.users++
	k.mu.Unlock()
	e.mu.Lock()
	return e
}

func (k *Kernel) release(e *entry) {
	defer e.mu.Unlock()
	if !k.share.owns(protocol.Partition(e.id)) && len(e.watches) > 0 { // only now, when nobody is still reading its state
		k.unwatchAll(e)
		e.Snapshot = nil
	}
	k.supervise(e)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.setAlarm(e)
	if e.users--; e.users == 0 && len(e.watches) == 0 {
		delete(k.active, e.id)
		if e.Snapshot != nil && e.At.Seq > 0 && k.share.owns(protocol.Partition(e.id)) {
			k.resting.Put(e.id, e.Snapshot, e.State.Size())
		}
	}
}

// watching reports whether the kernel holds a session as of that commit or a later one.
func (k *Kernel) watching(id string, stream uint64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	e, alarm := k.active[id], k.alarms[id]
	return e != nil && e.stream.Load() >= stream || e == nil && alarm != nil && alarm.stream >= stream
}

// forgetUnowned lets go of the sessions in partitions that the kernel has lost. It would not hear if they were erased.
func (k *Kernel) forgetUnowned() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.resting.Drop(func(id string) bool { return !k.share.owns(protocol.Partition(id)) })
	for id, alarm := range k.alarms {
		if !k.share.owns(protocol.Partition(id)) {
			alarm.timer.Stop()
			delete(k.alarms, id)
		}
	}
	for id := range k.active {
		if !k.share.owns(protocol.Partition(id)) {
			k.tasks.Go(func() { k.release(k.acquire(id)) })
		}
	}
}

// load brings the entry up to the end of the log, and adopts any effects that it did not open itself.
func (k *Kernel) load(e *entry) error { return k.loadTo(e, k.Log.Latest) }

func (k *Kernel) loadTo(e *entry, find func(context.Context, string) (sessionlog.Commit, error)) error {
	latest, err := find(k.ctx, e.id)
	if err != nil {
		e.excuse()
		return err
	}
	if e.Snapshot == nil {
		if e.Snapshot = (&snapshot.Snapshot{}); latest.Previous != 0 {
			e.Snapshot = snapshot.Fetch(k.ctx, k.Bus, e.id)
		}
	}
	if err := e.CatchUp(k.ctx, k.Log, latest); err != nil {
		if e.Snapshot = nil; protocol.Refuse(err).Error.Code == protocol.CodeCorrupt {
			k.Logger.Error("the log is damaged", "session", e.id, "error", err)
			k.meters.damaged.Inc()
			k.unwatchAll(e) // reading it again will not help
		}
		return err
	}
	e.stream.Store(e.At.Stream)
	k.watchEffects(e, true)
	return nil
}

// feed decides on each input and commits everything as one. Inputs that the log already holds are skipped.
func (k *Kernel) feed(e *entry, inputs ...events.Event) error { return k.feedAfter(e, nil, inputs...) }

// feedAfter is feed for a commit that starts with events which the state already holds.
func (k *Kernel) feedAfter(e *entry, batch []events.Event, inputs ...events.Event) error {
	if err := e.checkFrozen(inputs); err != nil {
		return err
	}
	observed, copied := k.observe(e), len(batch)
	ended, now := len(e.State.Ended), time.Now().UTC().Truncate(time.Microsecond)
	for _, input := range inputs {
		input.SessionID, input.Time = e.id, now
		decided, err := k.Machine.Decide(&e.State, input)
		if err != nil && !errors.Is(err, session.ErrDuplicate) {
			if len(batch) > 0 {
				e.Snapshot = nil
			}
			return err
		}
		batch = append(batch, decided...)
	}
	if len(batch) == 0 {
		return nil
	}
	status := e.State.Status()
	at, err := k.Log.Append(context.WithoutCancel(k.ctx), e.At, standing(&e.State, e.At.Frozen), batch)
	if err != nil {
		if e.Snapshot = nil; !errors.Is(err, sessionlog.ErrConflict) {
			e.excuse()
			k.meters.failedCommits.Inc()
			k.Logger.Warn("a commit failed", "session", e.id, "error", err)
		}
		return err
	}
	e.At = at
	e.stream.Store(at.Stream)
	observed.committed(batch[copied:])
	k.abortAbandoned(e, batch)
	k.watchEffects(e, false)
	if turn := e.State.Turn; turn != nil && (turn.Ending != nil || batch[0].Type() == events.TypeApproval) {
		e.driveSoon()
	}
	k.supervise(e) // the next step starts before anyone is told of this one

	// Listeners also poll, so a notice that is lost costs only time.
	k.tellCallers(e, batch)
	k.nudgeParent(&e.State)
	k.tellListeners(e, status, ended)
	if status == events.Waiting {
		// A person may take days, and its model's workers would keep its context in place of a running session's.
		k.tellModelToForget(e.State.Turn.Model, e.id)
	}
	return nil
}
