package pace

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkSlowsOnlyWhileTheLogIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var commits, rate float64
		counted, notices := time.Now(), 0
		p := &Pacer{OnFirstRest: func() { notices++ }, End: func(context.Context) (uint64, error) {
			commits, counted = commits+rate*time.Since(counted).Seconds(), time.Now()
			return uint64(commits), nil
		}}
		for _, c := range []struct{ rate, slowdown float64 }{{0, 1}, {10, 1}, {1000, 10}, {0, 1}} {
			start := time.Now()
			rate = c.rate
			for range 30_000 {
				time.Sleep(time.Millisecond)
				p.Yield(t.Context())
			}
			if got := time.Since(start).Seconds() / 30; got < 0.9*c.slowdown || got > 1.1*c.slowdown {
				t.Errorf("at %v commits a second, work takes %.1f times as long, want %v", c.rate, got, c.slowdown)
			}
		}
		if notices != 1 {
			t.Errorf("it said so %d times", notices)
		}
	})
}
