package recorder

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/protocol"
)

// The waits after an observer's failures.
const firstPause, maxPause = 100 * time.Millisecond, 5 * time.Second

// pump feeds the log to one observer. It has a cursor of its own, so a slow observer holds up no other.
type pump struct {
	*Recorder
	roster  *presence.Roster
	address protocol.Address
	logger  *slog.Logger
	// pause is the wait after the last failure. A receipt resets it.
	pause time.Duration
	// progress is what it last announced.
	progress presence.Feed
}

func (p *pump) run(ctx context.Context) {
	defer p.beacon.SetFeed(p.address.Name, presence.Feed{})
	for said := ""; ctx.Err() == nil; bus.Sleep(ctx, max(p.pause, firstPause)) {
		// A guest's stands by while a server has the observer, since their settings may differ.
		resident := p.roster.Find(p.address, func(w *presence.Worker) bool { return w.Ready() && !w.Guest })
		worker := cmp.Or(resident, p.roster.Find(p.address, (*presence.Worker).Ready))
		if worker == nil {
			continue
		}
		err := p.feed(ctx, worker)
		if err == nil || ctx.Err() != nil {
			continue
		}
		if !protocol.Is(err, protocol.CodeOverloaded) && (p.pause == 0 || err.Error() != said) {
			said = err.Error()
			p.logger.Warn("an observer is held up, and will be tried again", "error", err)
			p.announce(worker, presence.Feed{Through: p.progress.Through, Problem: said})
		}
		p.pause = min(max(2*p.pause, firstPause), maxPause)
	}
}

// announce tells erasures, which wait for such an observer, how far it is.
func (p *pump) announce(worker *presence.Worker, progress presence.Feed) {
	if p.progress = progress; worker.Erases {
		p.beacon.SetFeed(p.address.Name, progress)
	}
}

// feed sends a worker the log from the bookmark on, until something fails or the worker takes no more.
func (p *pump) feed(ctx context.Context, worker *presence.Worker) error {
	if err := protocol.CheckSubscriptions(worker.Subscribes); err != nil {
		return err
	}
	mark, err := openBookmark(ctx, p.Log, p.address.Name, worker.Offer.Since)
	if err != nil {
		return fmt.Errorf("cannot find its place in the log: %w", err)
	}
	f := &feed{pump: p, worker: worker, mark: mark, through: mark.After, joiner: p.Log.Joiner()}
	cursor := p.Log.Follow(mark.After)
	defer cursor.Close()
	for ctx.Err() == nil && f.latestBeat().Ready() {
		commits, more, err := cursor.Next(ctx)
		if err != nil {
			return err
		}
		for _, commit := range commits {
			if err := f.add(ctx, commit); err != nil {
				return err
			}
		}
		if err := f.flush(ctx); err != nil {
			return err
		}
		if !more {
			bus.Sleep(ctx, pollEvery)
		}
	}
	return nil
}
