// Package worker serves plugins to a reel fleet. Func, Capability, Hook, Strategy and Observer make plugins of
// plain functions, and Run serves them: docs/workers.md shows how.
//
// Beneath them, Serve is the one work loop that every worker shares:
// take work, wait for a slot, claim it if it is unsafe, run it, and report until the kernel has it on disk,
// with a heartbeat throughout.
package worker

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/crew"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Past these, a worker drops new work for the kernel to offer again.
const (
	maxHeld      = 10_000
	maxHeldBytes = 256 << 20
)

// Handler makes one attempt at a job. It returns what to report, or nil to leave the work to the kernel.
type Handler func(ctx context.Context, job *Job) *protocol.Report

// Service is a plugin as the loop serves it.
type Service struct {
	protocol.Address
	// Offer returns what to announce. Its routes and timeout must not change.
	Offer  func() protocol.Offer
	Handle Handler
	// Drop, if set, drops what Handle has kept of a session that was erased, or waits for a person.
	Drop func(sessionID string)
	// Concurrency is the most attempts at once, and RateLimit the most per second. 0 is no limit.
	Concurrency int
	RateLimit   float64
	// Routes maps each capability that the same config provides to its route.
	Routes map[string]string
	// Redact, if set, takes secrets out of everything that is reported.
	Redact func(string) string
	Log    *slog.Logger

	// DryRun has it take rehearsals in place of work.
	DryRun bool

	tools    plugin.Toolset  // set by WithTools
	observer plugin.Observer // set by WithObserver, in place of Handle
}

// Worker serves one plugin.
type Worker struct {
	service Service
	bus     *bus.Bus
	id      string
	host    string
	offer   protocol.Offer
	slots   *semaphore.Weighted
	pace    *rate.Limiter
	subs    []*nats.Subscription
	jobs    sync.WaitGroup
	relay   relay

	// alive ends when the worker gives up on everything, and open when it stops starting jobs.
	alive, open     context.Context
	abandon, refuse context.CancelFunc

	mu        sync.Mutex
	queues    []*nats.Subscription // one for each route, while it takes work
	state     protocol.WorkerState
	breaker   breaker
	held      map[protocol.Ref]*Job
	heldBytes int
	// lines holds, for each session with jobs that wait, a channel that its last one closes when it stops waiting.
	lines map[string]chan struct{}
}

// Serve starts to take a plugin's work.
func Serve(conn *nats.Conn, service Service) (*Worker, error) {
	b, err := bus.New(conn)
	if err != nil {
		return nil, err
	}
	service.Log = cmp.Or(service.Log, slog.Default()).With("plugin", service.Name)
	if service.Redact == nil {
		service.Redact = func(text string) string { return text }
	}
	w := &Worker{service: service, bus: b, id: presence.NewID(), host: presence.Host(), offer: service.Offer(), held: map[protocol.Ref]*Job{}}
	w.lines = map[string]chan struct{}{}
	w.slots = semaphore.NewWeighted(int64(cmp.Or(service.Concurrency, maxHeld)))
	w.pace = rate.NewLimiter(cmp.Or(rate.Limit(service.RateLimit), rate.Inf), 1)
	w.alive, w.abandon = context.WithCancel(context.Background())
	w.open, w.refuse = context.WithCancel(w.alive)
	for subject, handle := range map[string]nats.MsgHandler{
		service.Abort(): w.toJob(func(j *Job, _ string) { j.cancel() }),
		service.Peek(): w.toJob(func(j *Job, reply string) {
			_ = b.Publish(reply, &events.ModelPartial{Text: j.Redact(j.streamed.String())})
		}),
		service.Answered():   w.toJob(func(j *Job, _ string) { j.onAnswered() }),
		service.Events(w.id): w.onBatch,
		service.Forget():     w.onForget,
		protocol.RollCall:    func(*nats.Msg) { w.beat() },
	} {
		sub, err := b.Subscribe(subject, handle)
		if err != nil {
			w.close()
			return nil, err
		}
		w.subs = append(w.subs, sub)
	}
	if err := w.setState(protocol.Ready); err != nil {
		w.close()
		return nil, err
	}
	go func() {
		for bus.Sleep(w.alive, protocol.BeatEvery) {
			w.beat()
		}
	}()
	return w, nil
}

// Drain stops taking work, and waits until what has started is reported. If ctx ends first, it cancels that work.
// Work that has not started is left for another worker.
func (w *Worker) Drain(ctx context.Context) {
	w.mu.Lock()
	queues := w.queues
	w.mu.Unlock()
	_ = w.setState(protocol.Draining)
	// What was offered before the server knew is still taken, so that it need not wait to be offered again.
	for deadline := time.Now().Add(time.Second); slices.ContainsFunc(queues, (*nats.Subscription).IsValid) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	w.mu.Lock()
	w.refuse()
	w.mu.Unlock()

	defer context.AfterFunc(ctx, w.abandon)()
	w.jobs.Wait()
	_ = w.setState(protocol.Gone)
	w.close()
}

func (w *Worker) close() {
	w.abandon()
	for _, sub := range w.subs {
		_ = sub.Unsubscribe()
	}
	w.bus.Close()
}

// setState joins or leaves the work queue, and says so at once. A worker that is leaving never comes back.
func (w *Worker) setState(state protocol.WorkerState) error {
	defer w.beat()
	w.mu.Lock()
	defer w.mu.Unlock()
	if (w.state == protocol.Draining || w.state == protocol.Gone) && state != protocol.Gone {
		return nil
	}
	for _, queue := range w.queues {
		_ = queue.Drain()
	}
	if w.state, w.queues = state, nil; state != protocol.Ready || w.service.observer != nil {
		return nil
	}
	subjects, handle := []string{w.service.Address.DryRun()}, w.onRehearsal
	if !w.service.DryRun {
		subjects, handle = nil, w.onWork
		for _, route := range append([]string{w.offer.Route}, w.offer.Also...) {
			subjects = append(subjects, w.service.Work(route))
		}
	}
	for _, subject := range subjects {
		queue, err := w.bus.Conn.QueueSubscribe(subject, protocol.WorkQueue, handle)
		if err != nil {
			return err
		}
		w.queues = append(w.queues, queue)
	}
	return nil
}

func (w *Worker) beat() {
	beat := protocol.Beat{V: protocol.Version, Worker: w.id, Host: w.host, Offer: w.service.Offer()}
	beat.Dry = w.service.DryRun
	w.mu.Lock()
	defer w.mu.Unlock() // held while it is sent, so that states are heard in order
	if beat.State = w.state; w.state == protocol.Unavailable {
		beat.Problem = w.breaker.problem
	}
	for ref, job := range w.held {
		if job.started {
			beat.Running = append(beat.Running, ref)
		} else {
			beat.Queued = append(beat.Queued, ref)
		}
	}
	_ = w.bus.Publish(w.service.Beat(), &beat) // the next one follows soon
}

func (w *Worker) onWork(msg *nats.Msg) {
	job := &Job{worker: w, nonce: presence.NewID(), size: len(msg.Data)}
	if err := json.Unmarshal(msg.Data, &job.Work); err != nil || job.V != protocol.Version {
		w.service.Log.Error("cannot read work", "version", job.V, "error", err)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held[job.Ref] != nil || w.open.Err() != nil || len(w.held) >= maxHeld || w.heldBytes > maxHeldBytes {
		return
	}
	ctx, cancel := context.WithCancel(w.alive)
	job.cancel, job.started = cancel, w.service.RateLimit == 0 && w.slots.TryAcquire(1)
	w.held[job.Ref] = job
	w.heldBytes += job.size
	w.jobs.Add(1)
	crew.Go(func() { job.run(ctx) })
}

// toJob returns the handler of a signal that names a job. It acts under the lock, and only on a job that is held here.
func (w *Worker) toJob(act func(job *Job, reply string)) nats.MsgHandler {
	return func(msg *nats.Msg) {
		var ref protocol.Ref
		if json.Unmarshal(msg.Data, &ref) != nil {
			return
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if job := w.held[ref]; job != nil {
			act(job, msg.Reply)
		}
	}
}
