package kernel

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// recheck is how often the kernel looks for a missing worker, or at a log that it could not use.
	recheck = 200 * time.Millisecond
	// overrun is how far past its timeout an attempt may run. Workers enforce timeouts; this is for one that does not.
	overrun = 5 * time.Second
	// Work waits for a worker as long as its own timeout, within these bounds.
	minPatience, maxPatience = 15 * time.Second, 2 * time.Minute
	// backlogPatience is how long work waits while workers are alive but have no room for it.
	backlogPatience = 10 * time.Minute
)

// supervise offers the entry's work when that is due, and sets a timer for the next thing that is.
// Offers go over core NATS and may be lost: the log is the queue, and the kernel drives it.
func (k *Kernel) supervise(e *entry) {
	if len(e.watches) == 0 {
		if e.timer != nil {
			e.timer.Stop()
		}
		return
	}
	now := time.Now()
	next := now.Add(recheck)
	if e.Snapshot != nil {
		next = now.Add(protocol.Silence)
		for _, w := range e.watches {
			due, failure := k.judge(w, now)
			if failure == nil && !due.After(now) {
				due = k.offer(e, w, now)
			}
			if due.Before(next) {
				next = due
			}
		}
	}
	if e.timer == nil {
		e.timer = time.AfterFunc(next.Sub(now), func() { k.wake(e.id) })
	} else {
		e.timer.Reset(next.Sub(now))
	}
}

// judge returns when to look at an effect next, which is not in the future if it should be offered, or why to give up on it.
func (k *Kernel) judge(w *watch, now time.Time) (time.Time, *events.Failure) {
	if w.Kind == session.KindChild {
		return w.nextOffer, nil
	}
	timeout, waiting := time.Duration(w.Binding.Timeout), w.since
	if sign := w.sign.Load(); sign != nil {
		switch silent := now.Sub(sign.heard) >= protocol.Silence; {
		case !silent && !sign.running.IsZero() && now.Sub(sign.running) > timeout+overrun:
			return now, &events.Failure{Kind: events.KindTimeout, Retryable: true, Message: fmt.Sprintf("no answer within %s", timeout)}
		case !silent:
			return sign.heard.Add(protocol.Silence), nil
		case w.Nonce != "":
			return now, &events.Failure{Kind: events.KindLost, Message: "its worker stopped answering"}
		}
		waiting = sign.heard
	}
	if waited := now.Sub(waiting); waited > min(max(timeout, minPatience), maxPatience) {
		if problem := k.whyUnserved(w.Effect, waited); problem != "" {
			return now, &events.Failure{Kind: events.KindUnserved, Message: problem}
		}
	}
	return w.nextOffer, nil
}

// whyUnserved says what is missing, or returns "" if the work should wait on.
func (k *Kernel) whyUnserved(effect session.Effect, waited time.Duration) string {
	worker := k.roster.OnRoute(effect.Address, effect.Binding.Route)
	switch waited = waited.Round(time.Second); {
	case worker.Ready() && waited < backlogPatience:
		return ""
	case worker.Ready():
		return fmt.Sprintf("the workers of %s had no room for it in %s", effect.Address, waited)
	case worker != nil && worker.Problem != "":
		return fmt.Sprintf("%s is unavailable: %s", effect.Address, worker.Problem)
	case effect.Binding.Route != "":
		return fmt.Sprintf("no worker served %s, with the settings that this turn started under, in %s", effect.Address, waited)
	}
	return fmt.Sprintf("no worker served %s in %s", effect.Address, waited)
}

// offer publishes the work if anyone can take it, and returns when to offer it again.
func (k *Kernel) offer(e *entry, w *watch, now time.Time) time.Time {
	if w.Kind == session.KindChild {
		return k.drive(e, w, now)
	}
	w.nextOffer = now.Add(recheck)
	if !k.roster.OnRoute(w.Address, w.Binding.Route).Ready() {
		return w.nextOffer
	}
	work := e.State.Work(w.Effect, nil)
	work.Again = work.Again || w.offered
	publish := func(data []byte) error {
		if len(data) > k.Bus.MaxMessage() {
			return nats.ErrMaxPayload
		}
		return k.Bus.Conn.Publish(w.Work(w.Binding.Route), data)
	}
	err := bus.Encode(&work, publish)
	if err != nil {
		work.Tool, work.Model = nil, nil // for the worker to fetch
		err = bus.Encode(&work, publish)
	}
	if err == nil {
		w.offered, w.nextOffer = true, now.Add(protocol.Silence)
	}
	return w.nextOffer
}

// wake logs the failure of each effect that the kernel gives up on. Releasing the entry then offers what is due.
func (k *Kernel) wake(id string) {
	if !k.begin() {
		return
	}
	defer k.tasks.Done()
	e := k.acquire(id)
	defer k.release(e)
	if len(e.watches) == 0 || !k.share.owns(protocol.Partition(id)) || e.Snapshot == nil && k.load(e) != nil {
		return
	}
	var failures []events.Event
	for _, effect := range e.State.Effects() {
		if _, failure := k.judge(e.watches[effect.Seq], time.Now()); failure != nil {
			failures = append(failures, events.Event{
				Actor: session.Actor, Cause: effect.Seq, Payload: &events.AttemptFailed{Attempt: effect.Attempt, Error: *failure},
			})
		}
	}
	_ = k.feed(e, failures...) // if that fails, the timer brings us back
}
