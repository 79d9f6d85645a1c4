package kernel

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/internal/telemetry/metrics"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// meters counts what the kernel commits. Calls are counted here, not in workers, so that every
// team's are included and none is counted twice. Names in labels come from agents' definitions.
type meters struct {
	steps, tokens, turns, calls, errors, unknown *prometheus.CounterVec
	turnTime, callTime                           *prometheus.HistogramVec
	commitTime                                   prometheus.Histogram
	failedCommits, damaged                       prometheus.Counter
}

func newMeters(registry prometheus.Registerer) *meters {
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	return &meters{
		steps:         counter("reel_steps_total", "Model requests.", "agent"),
		tokens:        counter("reel_tokens_total", "Tokens. Input includes cached.", "plugin", "type"),
		turns:         counter("reel_turns_total", "Turns that have ended.", "agent", "status"),
		calls:         counter("reel_calls_total", "Attempts at models and tools that have ended.", "kind", "plugin", "outcome"),
		errors:        counter("reel_errors_total", "Attempts that gave no answer, by cause.", "kind", "plugin", "error"),
		unknown:       counter("reel_unknown_outcomes_total", "Unsafe calls that may or may not have taken effect.", "plugin"),
		failedCommits: counter("reel_commit_failures_total", "Commits that the log did not confirm, other than by a conflict.").WithLabelValues(),
		damaged:       metrics.Damaged(registry, Name),
		turnTime:      histogram("reel_turn_duration_seconds", "Time from a turn's start to its end.", metrics.Slow, "agent"),
		callTime:      histogram("reel_call_duration_seconds", "Time that an attempt ran on its worker.", metrics.Slow, "kind", "plugin"),
		commitTime: with.NewHistogram(prometheus.HistogramOpts{
			Name: "reel_commit_duration_seconds", Help: "Time from taking an input until it is on disk.", Buckets: metrics.Quick,
		}),
	}
}

// observation follows a commit's events, from where the session stood before them.
type observation struct {
	*meters
	*entry
	started time.Time
	turn    session.Turn
	queue   []session.Queued
	failure *events.Failure
}

// observe notes what deciding is about to overwrite.
func (k *Kernel) observe(e *entry) observation {
	o := observation{meters: k.meters, entry: e, started: time.Now(), queue: slices.Clone(e.State.Queue)}
	if e.State.Turn != nil {
		o.turn = *e.State.Turn
	}
	return o
}

// committed must run while the entry still watches the effects that the batch closes.
func (o *observation) committed(batch []events.Event) {
	o.commitTime.Observe(time.Since(o.started).Seconds())
	for i := range batch {
		switch e := &batch[i]; p := e.Payload.(type) {
		case *events.UserMessage:
			o.queue = append(o.queue, session.Queued{Seq: e.Seq, Message: *p, TraceID: e.TraceID, Definition: o.State.Defined})
		case *events.TurnStart:
			next := slices.IndexFunc(o.queue, func(q session.Queued) bool { return q.Seq == e.Cause }) // an interrupt jumps the queue
			o.turn, o.failure = session.Turn{Queued: o.queue[next], StartedAt: e.Time}, nil
		case *events.ModelRequest:
			o.steps.WithLabelValues(o.turn.Agent.Name).Inc()
		case *events.ModelError:
			o.failure = &p.Error
		case *events.TurnEnd:
			o.turnEnded(e.Time, p)
		default:
			if w := o.watches[e.Cause]; w != nil {
				o.answered(w, e)
			}
		}
	}
}

func (o *observation) turnEnded(at time.Time, end *events.TurnEnd) {
	turn := &o.turn
	o.turns.WithLabelValues(turn.Agent.Name, string(end.Status)).Inc()
	o.turnTime.WithLabelValues(turn.Agent.Name).Observe(max(0, at.Sub(turn.StartedAt).Seconds()))
	if turn.Traceparent == "" { // it started in this very commit
		turn.Traceparent = o.State.Traceparent(&turn.Queued)
	}
	(&telemetry.Turn{
		SessionID: o.id, Message: turn.Seq, Agent: turn.Agent, Traceparent: turn.Traceparent, Caller: turn.Message.Traceparent,
		StartedAt: turn.StartedAt, EndedAt: at, End: end, Failure: o.failure,
	}).Emit()
}

func (o *observation) answered(w *watch, e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.ModelResponse:
		o.called(w, "ok", p.Run)
		o.used(w, p.Usage)
	case *events.ToolResult:
		o.closed(w, e, p)
	case *events.CapabilityResult:
		o.closed(w, e, (*events.ToolResult)(p))
	case *events.AttemptFailed:
		o.called(w, "failed", p.Run)
		if p.Usage != (events.Usage{}) { // a tool gets no series of tokens
			o.used(w, p.Usage)
		}
		o.errors.WithLabelValues(string(w.Kind), w.Name, telemetry.FailureKind(p.Error.Kind)).Inc()
		if p.StartedAt.IsZero() {
			o.traceUnrun(w, p)
		}
	}
}

func (o *observation) used(w *watch, usage events.Usage) {
	o.spent(w, "input", usage.Input)
	o.spent(w, "output", usage.Output)
	o.spent(w, "cached", usage.Cached)
}

// closed counts a call's result. One that the kernel decided on is not an attempt.
func (o *observation) closed(w *watch, e *events.Event, result *events.ToolResult) {
	switch unknown := o.unknown.WithLabelValues(w.Name); { // the series starts at 0, so that an alert sees its first rise
	case result.Unknown:
		unknown.Inc()
	case e.Input && result.IsError:
		o.called(w, "error", result.Run)
	case e.Input:
		o.called(w, "ok", result.Run)
	}
}

func (o *observation) called(w *watch, outcome string, run events.Run) {
	o.calls.WithLabelValues(string(w.Kind), w.Name, outcome).Inc()
	if !run.StartedAt.IsZero() {
		o.callTime.WithLabelValues(string(w.Kind), w.Name).Observe(max(0, run.EndedAt.Sub(run.StartedAt).Seconds()))
	}
}

func (o *observation) spent(w *watch, kind string, tokens int64) {
	o.tokens.WithLabelValues(w.Name, kind).Add(float64(max(0, tokens))) // a counter panics if it is told to go down
}

// traceUnrun makes the span of an attempt that no worker will: none took it, or its worker died.
func (o *observation) traceUnrun(w *watch, failed *events.AttemptFailed) {
	attempt := telemetry.Attempt{Ref: w.ref(o.id), Address: w.Address, Use: w.Binding.Use, Turn: o.turn.Traceparent, StartedAt: w.since}
	for _, call := range slices.Concat(o.turn.Calls, o.turn.Asides) {
		if call.Seq == w.Seq {
			attempt.Tool = call.Name
		}
	}
	_, span := attempt.Start(context.Background())
	telemetry.Finish(span, &protocol.Report{Failed: failed})
}

// gauges reads the kernel's state when it is scraped, and so costs a step nothing.
type gauges struct{ *Kernel }

var (
	byPlugin        = []string{"kind", "plugin"}
	openCalls       = prometheus.NewDesc("reel_open_calls", "Model requests and tool calls that have no result yet.", byPlugin, nil)
	queueDepth      = prometheus.NewDesc("reel_queue_depth", "Open calls that are due, and that no worker is running.", byPlugin, nil)
	unservedCalls   = prometheus.NewDesc("reel_unserved_calls", "Queued calls for which no worker is ready.", byPlugin, nil)
	runningSessions = prometheus.NewDesc("reel_running_sessions", "Sessions with work in flight.", nil, nil)
	ownedPartitions = prometheus.NewDesc("reel_owned_partitions", "Partitions that this kernel works on.", nil, nil)
)

func (g gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{openCalls, queueDepth, unservedCalls, runningSessions, ownedPartitions} {
		out <- desc
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...); err == nil {
			out <- metric
		}
	}
	var owned int
	for partition := range protocol.Partitions {
		if g.share.owns(partition) {
			owned++
		}
	}
	gauge(ownedPartitions, owned)

	g.mu.Lock()
	running, loads := len(g.active), g.loads(time.Now())
	g.mu.Unlock()
	gauge(runningSessions, running)
	for address, load := range loads {
		gauge(openCalls, load.open, string(address.Kind), address.Name)
		gauge(queueDepth, load.queued, string(address.Kind), address.Name)
		gauge(unservedCalls, load.unserved, string(address.Kind), address.Name)
	}
}

type load struct{ open, queued, unserved int }

// loads counts the open effects of each plugin that has any, or has a worker.
func (g gauges) loads(now time.Time) map[protocol.Address]load {
	loads := map[protocol.Address]load{}
	for _, worker := range g.roster.Workers() {
		loads[worker.Address] = load{}
	}
	for _, w := range g.watches {
		l, sign := loads[w.Address], w.sign.Load()
		running := sign != nil && !sign.running.IsZero() && now.Sub(sign.heard) < protocol.Silence
		switch l.open++; {
		case running || now.Before(w.since):
		case !g.roster.OnRoute(w.Address, w.Binding.Route).Ready():
			l.queued++
			l.unserved++
		case sign != nil || now.Sub(w.since) > adoptAfter: // until its worker's next beat, it is taken to have started
			l.queued++
		}
		loads[w.Address] = l
	}
	return loads
}

// registerGauges comes once the kernel is whole, since a scrape may follow at once.
func (k *Kernel) registerGauges() {
	if k.Metrics != nil {
		k.Metrics.MustRegister(gauges{k})
	}
}
