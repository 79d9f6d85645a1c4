package protocol

import (
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const (
	// BeatEvery is how often a worker beats.
	BeatEvery = time.Second
	// Silence is how long work may be missing from beats before the kernel gives up on its worker.
	Silence = 5 * time.Second
)

// Ref names one attempt at an effect.
type Ref struct {
	SessionID string `json:"session_id"`
	Seq       uint64 `json:"seq"`
	Attempt   int    `json:"attempt"`
}

// Work asks a worker for one attempt. It may arrive more than once, and at several workers.
type Work struct {
	V int `json:"v"`
	Ref
	// Partition completes the subject for reports.
	Partition int `json:"partition"`
	// Again says that some worker may already have run this effect.
	Again       bool   `json:"again,omitzero"`
	Traceparent string `json:"traceparent,omitzero"`
	// Probe says not to run the tool call, but to report a plugin.Finding on it as the result's content.
	Probe bool `json:"probe,omitzero"`

	// One of these is set, unless it was too large for a queue message: then the worker fetches it.
	Tool  *plugin.ToolCall `json:"tool,omitzero"`
	Model *ModelWork       `json:"model,omitzero"`
}

// ModelWork is a stretch of a model's context. The worker keeps the earlier messages, or fetches them.
type ModelWork struct {
	// Epoch names the context. Within an epoch, messages are only ever added.
	Epoch string `json:"epoch"`
	// From is the index of the first message here, and Total the number that the model must see.
	From  int `json:"from"`
	Total int `json:"total"`
	// Aside says that it is a plugin's question: its text is not streamed, and it is not worth keeping.
	Aside bool `json:"aside,omitzero"`
	// Context has its System and Tools only if From is 0.
	events.Context
}

// Beat says that a worker serves a plugin, and which work it holds.
type Beat struct {
	V int `json:"v"`
	// Worker is random, and new each time that a process starts to serve the plugin. Host says where.
	Worker string `json:"worker"`
	Host   string `json:"host,omitzero"`
	Offer
	State WorkerState `json:"state,omitzero"`
	// Problem says why the state is Unavailable or Unstarted.
	Problem string `json:"problem,omitzero"`
	Running []Ref  `json:"running,omitempty"`
	// Queued is work that waits for a concurrency or rate limit.
	Queued []Ref `json:"queued,omitempty"`
}

// Offer is what a worker announces about a plugin. Agents are resolved from it.
type Offer struct {
	Use     string `json:"use,omitzero"`
	Version string `json:"version,omitzero"`
	// Route is the one that agents are bound to. The worker also takes work on those in Also.
	Route   string            `json:"route,omitzero"`
	Also    []string          `json:"also,omitempty"`
	Timeout events.Duration   `json:"timeout"`
	Retries int               `json:"retries"`
	Tools   []plugin.ToolInfo `json:"tools,omitempty"`
	// Requires lists the capabilities that the plugin may call.
	Requires []string `json:"requires,omitempty"`
	// Digest changes with the settings that shape the plugin's answers.
	Digest string `json:"digest,omitzero"`
	// Price is a model's, and Points a hook's.
	Price  *events.Price  `json:"price,omitzero"`
	Points []events.Point `json:"points,omitempty"`
	// Subscribes lists an observer's event types, and Since is where it starts if it is new.
	Subscribes []events.Type `json:"subscribes,omitempty"`
	Since      time.Time     `json:"since,omitzero"`
	// Erases marks an observer that removes its copy of a session when it gets the tombstone. An erasure waits for it.
	Erases bool `json:"erases,omitzero"`
	// Dry marks a worker in dry-run, which takes only rehearsals.
	Dry bool `json:"dry_run,omitzero"`
	// Guest marks a worker that a passing command brought for its own turns. No other agent is bound to it.
	Guest bool `json:"guest,omitzero"`
}

// Bind returns the binding of the plugin that makes the offer.
func (o *Offer) Bind(name string) events.Binding {
	return events.Binding{Plugin: name, Use: o.Use, Version: o.Version, Route: o.Route, Timeout: o.Timeout, Retries: o.Retries, Requires: o.Requires, Price: o.Price, Digest: o.Digest}
}

// WorkerState says whether a worker takes new work.
type WorkerState string

// The states of a worker.
const (
	Ready       WorkerState = ""
	Unavailable WorkerState = "unavailable" // its plugin is broken, and will be tried again
	Unstarted   WorkerState = "unstarted"   // its plugin has failed to start, so its offer is not whole
	Draining    WorkerState = "draining"
	Gone        WorkerState = "gone" // its last beat
)

// Delta is streamed text of the response to a model request. Deltas are not logged.
type Delta struct {
	Ref
	// Nonce changes when the request is run again: text shown for another nonce is then void.
	Nonce string `json:"nonce"`
	// Index counts a nonce's deltas from 0, so that a late watcher knows that it missed some.
	Index int `json:"index"`
	plugin.Delta
}

// Rehearsal is recorded work for a worker in dry-run, which runs no model or tool. With no work, it asks for the worker's offer.
type Rehearsal struct {
	Work Work `json:"work,omitzero"`
	// Recorded is what the live worker reported, if the log holds it.
	Recorded *Report `json:"recorded,omitzero"`
}

// Rehearsed answers a Rehearsal. A tool's worker refuses, as invalid, a call that it would no longer take.
type Rehearsed struct {
	Verdict
	Offer *Offer `json:"offer,omitzero"`
	// Result is the new answer of a hook or strategy.
	Result *events.ToolResult `json:"result,omitzero"`
}
