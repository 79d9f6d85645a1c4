// Package load runs sessions against a runtime, times them, and checks every reply.
package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/bench/internal/mock"
)

// Ask has a runtime run a new session, and returns its reply.
type Ask func(ctx context.Context, id, prompt string) (string, error)

// Workload is a closed loop: as soon as one session ends, the next starts.
type Workload struct {
	Sessions, AtOnce int
	// Steps is each session's tool calls, and Size the bytes of each result.
	Steps, Size int
	// Delay is the mean time that the model takes. It is spread from half of that to one and a half.
	Delay time.Duration
	// Window, if not 0, is the time after which no session starts.
	Window time.Duration
}

// Result is a workload that has run.
type Result struct {
	Steps int
	Took  time.Duration
	// PerStep is the median session's time for a step, without the model's delay.
	PerStep time.Duration

	sessions []session
}

type session struct {
	mock.Order
	reply string
	took  time.Duration
}

// Rate returns the steps in a second.
func (r Result) Rate() float64 { return float64(r.Steps) / r.Took.Seconds() }

// Check compares each reply with the right one. It is apart from Run so that it is never timed.
func (r Result) Check() error {
	for _, s := range r.sessions {
		if want := s.Reply(); s.reply != want {
			return fmt.Errorf("session %s replied %q, and should have replied %q", s.ID, s.reply, want)
		}
	}
	return nil
}

// Run runs the workload, with session ids that no other run has.
func (w Workload) Run(ctx context.Context, ask Ask) (Result, error) {
	prefix, start := rand.Text()[:6]+"-", time.Now()
	sessions := make([]session, w.Sessions)
	err := Each(ctx, w.Sessions, w.AtOnce, func(ctx context.Context, i int) (err error) {
		if w.Window > 0 && time.Since(start) > w.Window {
			return nil
		}
		s, began := &sessions[i], time.Now()
		s.Order = mock.Order{ID: prefix + strconv.Itoa(i), Steps: w.Steps, Size: w.Size, Delay: w.Delay * time.Duration(50+i*37%101) / 100}
		s.reply, err = ask(ctx, s.ID, s.Prompt())
		s.took = time.Since(began) - time.Duration(w.Steps+1)*s.Delay
		return err
	})
	r := Result{Took: time.Since(start), sessions: slices.DeleteFunc(sessions, func(s session) bool { return s.ID == "" })}
	var times []time.Duration
	for _, s := range r.sessions {
		times = append(times, s.took/time.Duration(w.Steps))
	}
	r.Steps, r.PerStep = len(times)*w.Steps, Median(times)
	return r, err
}

// Each calls work with every number below count, so many at once, and stops at the first error.
func Each(ctx context.Context, count, atOnce int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(count, atOnce) {
		group.Go(func() error {
			for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
				if err := cmp.Or(ctx.Err(), work(ctx, i-1)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Percentile sorts the values, and returns the one that so many in a hundred are below.
func Percentile[T cmp.Ordered](values []T, percent int) (value T) {
	if slices.Sort(values); len(values) > 0 {
		value = values[len(values)*percent/100]
	}
	return value
}

// Median is the 50th Percentile.
func Median[T cmp.Ordered](values []T) T { return Percentile(values, 50) }
