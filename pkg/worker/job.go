package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// hangAfter is how long a plugin may ignore its deadline before the worker moves on without it.
	hangAfter = 2 * time.Second
	// lastWords is how long a draining worker tries to reach a kernel.
	lastWords = 20 * time.Second
)

// Job is one delivery of work.
type Job struct {
	protocol.Work

	worker   *Worker
	nonce    string
	size     int
	cancel   context.CancelFunc
	started  bool // it holds a slot; written under Worker.mu
	streamed streamed
	span     trace.Span
	// calls counts its capability calls. answered, under Worker.mu, is closed when one may have its result.
	calls    atomic.Int64
	answered chan struct{}
	// forgotten says that its session was to be dropped while it ran.
	forgotten atomic.Bool
	// vacate frees its slot and finish its place, each once.
	vacated, finished sync.Once
}

func (j *Job) run(ctx context.Context) {
	defer j.finish()
	if j.started || j.wait(ctx) {
		report := j.worker.service.Handle(ctx, j)
		if j.forgotten.Load() {
			j.worker.service.Drop(j.SessionID)
		}
		j.deliver(report)
	}
}

// wait queues for the concurrency and rate limits, and reports false if the job should not start after all.
func (j *Job) wait(ctx context.Context) bool {
	w := j.worker
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.open, cancel)()
	defer w.lineUp(ctx, j.SessionID)()
	if w.slots.Acquire(ctx, 1) != nil {
		return false
	}
	if w.pace.Wait(ctx) != nil {
		w.slots.Release(1)
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	j.started = true
	return true
}

// lineUp waits until no earlier job of the session is waiting. Each session then has one
// place in the queue for the limits, so sessions take turns however many calls they make.
func (w *Worker) lineUp(ctx context.Context, session string) (leave func()) {
	mine := make(chan struct{})
	w.mu.Lock()
	ahead := w.lines[session]
	w.lines[session] = mine
	w.mu.Unlock()
	if ahead != nil {
		select {
		case <-ahead:
		case <-ctx.Done():
		}
	}
	return func() {
		close(mine)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.lines[session] == mine {
			delete(w.lines, session)
		}
	}
}

// deliver reports until the kernel answers. The job stays in the heartbeat meanwhile.
func (j *Job) deliver(report *protocol.Report) {
	j.sendDeltas()
	j.endSpan(report)
	j.vacate()
	w := j.worker
	if report == nil || report.Failed != nil && w.alive.Err() != nil { // it failed only because we are leaving
		return
	}
	_, err := j.ask(w.alive, report)
	if protocol.Is(err, protocol.CodeInvalid) && report.Failed == nil {
		_, err = j.ask(w.alive, j.Fail(fmt.Errorf("its answer cannot be stored: %w", err), events.Run{}))
	}
	if err != nil && !protocol.Is(err, protocol.CodeClosed) {
		w.service.Log.Error("cannot report", "session", j.SessionID, "seq", j.Seq, "error", err)
	}
}

func (j *Job) vacate() {
	j.vacated.Do(func() {
		if j.started {
			j.worker.slots.Release(1)
		}
	})
}

func (j *Job) finish() {
	j.vacate()
	j.finished.Do(func() {
		w := j.worker
		j.cancel()
		w.mu.Lock()
		delete(w.held, j.Ref)
		w.heldBytes -= j.size
		w.mu.Unlock()
		w.jobs.Done()
	})
}

func (j *Job) ask(ctx context.Context, report *protocol.Report) (protocol.Receipt, error) {
	report.Ref, report.Nonce = j.Ref, j.nonce
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(j.worker.open, func() { time.AfterFunc(lastWords, cancel) })()
	return j.worker.bus.Insist[protocol.Receipt](ctx, j.worker.service.Report(j.Partition), report)
}

// Claim asks to run an unsafe call. Unless it returns nil, the call must not run.
func (j *Job) Claim(ctx context.Context) error {
	_, err := j.ask(ctx, &protocol.Report{Claim: true})
	return err
}

// Fetch asks the kernel for the work in full or, for a model, for the next messages after those that it names.
func (j *Job) Fetch(ctx context.Context, have protocol.Fetch) (*protocol.Work, error) {
	receipt, err := j.ask(ctx, &protocol.Report{Fetch: &have})
	return receipt.Work, err
}

// Invoke calls into the plugin, under its timeout. A panic becomes an error. If the plugin hangs,
// the attempt is reported as timed out without it, and what it returns later is a late result.
func (j *Job) Invoke(ctx context.Context, call func(context.Context) error) (events.Run, error) {
	return j.worker.invoke(channel.With(ctx, j), call, func(timedOut error, run events.Run) {
		j.deliver(j.Fail(timedOut, run))
		j.finish()
	}, "session", j.SessionID, "seq", j.Seq, "attempt", j.Attempt)
}

// invoke is Invoke for any call. It calls onHang to move on without the plugin, and logs the call with attrs.
func (w *Worker) invoke(ctx context.Context, call func(context.Context) error, onHang func(error, events.Run), attrs ...any) (run events.Run, err error) {
	timeout, start := time.Duration(w.offer.Timeout), time.Now()
	timedOut := func() *events.Failure {
		return &events.Failure{Kind: events.KindTimeout, Retryable: true, Message: "no answer within " + timeout.String()}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(hangAfter):
			w.observe(timedOut())
			onHang(timedOut(), span(start))
		}
	})()
	defer func() {
		if cause := recover(); cause != nil {
			w.service.Log.Error("the plugin panicked", "panic", w.service.Redact(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			err = &events.Failure{Kind: events.KindPlugin, Message: fmt.Sprintf("plugin %s panicked: %v", w.service.Name, cause)}
		} else if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			failure := timedOut()
			failure.NotRun = failureOf(err).NotRun
			err = failure
		}
		if run = span(start); !errors.Is(ctx.Err(), context.Canceled) {
			w.observe(err)
		}
		if log := w.service.Log; log.Enabled(ctx, slog.LevelDebug) {
			log.Debug("plugin call", slices.Concat(attrs, []any{"duration", time.Since(start), "ok", err == nil})...)
		}
	}()
	return run, call(ctx)
}

func span(start time.Time) events.Run {
	return events.Run{StartedAt: start.UTC().Truncate(time.Microsecond), EndedAt: time.Now().UTC().Truncate(time.Microsecond)}
}

// Redact takes the worker's secrets out of text.
func (j *Job) Redact(text string) string { return j.worker.service.Redact(text) }

// Fail returns the report of a failed attempt.
func (j *Job) Fail(err error, run events.Run) *protocol.Report {
	failure := failureOf(err)
	failure.Message = j.worker.describe(err)
	return &protocol.Report{Failed: &events.AttemptFailed{Error: failure, Run: run}}
}

// describe returns an error as text that is safe to store.
func (w *Worker) describe(err error) string {
	return strings.ToValidUTF8(fmt.Sprintf("%.4000s", w.service.Redact(err.Error())), "\uFFFD")
}

func failureOf(err error) events.Failure {
	if failure, ok := errors.AsType[*events.Failure](err); ok {
		return *failure
	}
	return events.Failure{Kind: events.KindPlugin}
}
