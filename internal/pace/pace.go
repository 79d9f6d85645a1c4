// Package pace keeps bulk reading from slowing the live sessions that share its server and cores.
package pace

import (
	"context"
	"sync"
	"time"

	"github.com/reel/reel/internal/bus"
)

const (
	// The log is busy if it grows by busyRate commits a second between two looks, and for linger after that.
	busyRate  = 50
	lookEvery = 100 * time.Millisecond
	linger    = 2 * time.Second
	// While it is, each spell of work is followed by a rest of restFactor times its length.
	spell      = 5 * time.Millisecond
	restFactor = 9
	maxRest    = 500 * time.Millisecond
)

// Pacer holds work to a tenth of the time for as long as a log is busy. It is safe for concurrent use.
type Pacer struct {
	// End returns how many commits the log has had.
	End func(context.Context) (uint64, error)
	// OnFirstRest lets the caller say why it is slow.
	OnFirstRest func()

	mu                         sync.Mutex
	end                        uint64
	looked, busyUntil, resumed time.Time
	rested                     bool
}

// Yield is called between small pieces of work. During a rest it holds up every caller. A nil Pacer never rests.
func (p *Pacer) Yield(ctx context.Context) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Sub(p.looked) >= lookEvery {
		p.look(ctx, now)
	}
	if worked := now.Sub(p.resumed); !now.Before(p.busyUntil) {
		p.resumed = now
	} else if worked >= spell {
		if !p.rested {
			p.rested = true
			p.OnFirstRest()
		}
		bus.Sleep(ctx, min(restFactor*worked, maxRest))
		p.resumed = time.Now()
	}
}

func (p *Pacer) look(ctx context.Context, now time.Time) {
	end, err := p.End(ctx)
	if err != nil { // the work will meet it too, and report it
		return
	}
	if !p.looked.IsZero() && end > p.end && float64(end-p.end) >= busyRate*now.Sub(p.looked).Seconds() {
		p.busyUntil = now.Add(linger)
	}
	p.end, p.looked = end, now
}
