package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/protocol"
)

// Reply is a reply that may be a refusal.
type Reply interface {
	Refusal() *protocol.Error
}

// Insist repeats a request, which must be safe to repeat, until it gets an answer other than
// "unavailable" or ctx ends. That rides out a takeover, a restart or a leader election.
func (b *Bus) Insist[R Reply](ctx context.Context, subject string, request any) (reply R, err error) {
	err = Encode(request, func(data []byte) error {
		reply, err = b.insist[R](ctx, subject, data)
		return err
	})
	return reply, err
}

func (b *Bus) insist[R Reply](ctx context.Context, subject string, data []byte) (reply R, _ error) {
	timeout := 2*time.Second + time.Duration(len(data)>>20)*time.Second
	var cause error
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		var fresh R
		err := b.request(ctx, subject, data, &fresh, timeout)
		if err == nil {
			refusal := fresh.Refusal()
			if refusal == nil {
				return fresh, nil
			}
			if err = refusal; refusal.Code != protocol.CodeUnavailable {
				return fresh, err
			}
		}
		if errors.Is(err, nats.ErrTimeout) {
			timeout += timeout / 4 // the other side may only be slow, and repeats add to its load
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if errors.Is(err, nats.ErrConnectionClosed) || !Sleep(ctx, pause) {
			return reply, fmt.Errorf("gave up: %w", cause)
		}
	}
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
