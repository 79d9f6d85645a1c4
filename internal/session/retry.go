package session

import (
	"time"

	"github.com/reel/reel/pkg/events"
)

// The waits between attempts. A provider that asks for more than the last is not waited for.
const (
	firstBackoff  = 500 * time.Millisecond
	maxBackoff    = 8 * time.Second
	maxRetryAfter = 2 * time.Minute
)

func (t *transition) retryOrClose(seq uint64, failed *events.AttemptFailed) {
	effect, _ := t.Effect(seq)
	failure := failed.Error
	wait := time.Duration(failure.RetryAfter)
	if failure.Retryable && !effect.Unsafe && failed.Attempt <= effect.Binding.Retries && wait <= maxRetryAfter {
		if wait <= 0 {
			wait = min(firstBackoff<<min(failed.Attempt-1, 8), maxBackoff)
			wait -= time.Duration(t.rand().Int64N(int64(wait / 4)))
		}
		t.emit(seq, &events.Retry{Attempt: failed.Attempt + 1, At: t.Now.Add(wait).UTC()})
		return
	}
	if t.request(seq) != nil {
		t.emit(seq, &events.ModelError{Error: failure})
		return
	}
	result := errorResult("The call failed: " + failure.Message)
	if effect.Nonce != "" && !failure.NotRun {
		result = unknownResult(failure.Message)
	}
	result.Run = failed.Run
	t.close(t.call(seq), result)
}
