package events

import "time"

// AttemptFailed records one failed attempt at the model request or tool call named by its cause.
type AttemptFailed struct {
	// Attempt counts from 1.
	Attempt int     `json:"attempt"`
	Error   Failure `json:"error"`
	Request Sent    `json:"request,omitzero"`
	// Usage is what the provider counted for a reply that then failed.
	Usage Usage `json:"usage,omitzero"`
	Run
}

// Retry schedules another attempt at the request or call named by its cause.
type Retry struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
}

// Failure is a classified error. Plugins return a *Failure to say what may be done about it.
type Failure struct {
	Kind      FailureKind `json:"kind"`
	Message   string      `json:"message"`
	Retryable bool        `json:"retryable,omitzero"`
	// RetryAfter is how long the other side asked us to wait.
	RetryAfter Duration `json:"retry_after,omitzero"`
	// Status is the HTTP status, if there was one.
	Status int `json:"status,omitzero"`
	// NotRun promises that a tool had no effect. Without it, an unsafe call's outcome is unknown.
	NotRun bool `json:"not_run,omitzero"`
}

func (f *Failure) Error() string { return f.Message }

// FailureKind classifies a Failure.
type FailureKind string

// The kinds of failure.
const (
	KindAuth            FailureKind = "auth"
	KindQuota           FailureKind = "quota"
	KindRateLimit       FailureKind = "rate_limit"
	KindContextOverflow FailureKind = "context_overflow"
	KindInvalidRequest  FailureKind = "invalid_request"
	KindOverloaded      FailureKind = "overloaded"
	KindServer          FailureKind = "server"
	KindNetwork         FailureKind = "network" // no connection, or a cut answer
	KindTimeout         FailureKind = "timeout"
	KindTooLarge        FailureKind = "too_large"
	KindPlugin          FailureKind = "plugin"   // the plugin itself broke
	KindLost            FailureKind = "lost"     // the worker fell silent
	KindUnserved        FailureKind = "unserved" // no worker took it
	KindCancelled       FailureKind = "cancelled"
)
