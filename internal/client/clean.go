package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// DefaultErasureWait is how long an erasure waits for a recorder, memory or observer that is behind.
	DefaultErasureWait = time.Minute
	// SlowErasure is when a wait is worth a word. Even one that keeps up takes a poll and a beat to say so.
	SlowErasure = 3 * presence.ServiceBeat
	// failingWait is how long it waits for an observer that fails.
	failingWait = 3 * time.Second
)

func (c *Client) erasureWait() time.Duration { return cmp.Or(c.ErasureWait, DefaultErasureWait) }

// laggard is a keeper of a copy of the log that has yet to deal with an erasure.
type laggard struct {
	name string
	presence.Feed
}

// awaitClean waits until everything live that keeps a copy of the log, and can erase from it, has dealt with all that is in it now.
func (c *Client) awaitClean(ctx context.Context, roster *presence.Roster, waiting func(holder string)) error {
	end, err := c.Log.End(ctx)
	if err != nil {
		return err
	}
	for began, named := time.Now(), map[string]bool{}; ; {
		behind := laggards(roster.Services(""), roster.Workers(), end)
		if len(behind) == 0 {
			return nil
		}
		waited := time.Since(began)
		for _, l := range behind {
			if !named[l.name] && waited > SlowErasure {
				named[l.name] = true
				waiting(l.name)
			}
			if err := l.overdue(waited, c.erasureWait(), end); err != nil {
				return err
			}
		}
		if !bus.Sleep(ctx, 20*time.Millisecond) {
			return fmt.Errorf("the log is erased, but %s has yet to drop its copy: %w", behind[0].name, context.Cause(ctx))
		}
	}
}

func laggards(services []presence.Service, workers []*presence.Worker, end uint64) (behind []laggard) {
	feeds, heard := map[string]presence.Feed{}, false
	for _, s := range services {
		if heard = heard || s.Clean != nil; s.Clean != nil && *s.Clean < end {
			behind = append(behind, laggard{fmt.Sprintf("the %s on %s", s.Name, s.Host), presence.Feed{Through: *s.Clean}})
		}
		for observer, feed := range s.Feeds {
			if feed.Through >= feeds[observer].Through {
				feeds[observer] = feed
			}
		}
	}
	if !heard {
		behind = append(behind, laggard{name: "a recorder"})
	}
	for _, w := range workers {
		if feed := feeds[w.Name]; w.Kind == plugin.KindObserver && w.Erases && feed.Through < end {
			behind = append(behind, laggard{w.String(), feed})
		}
	}
	return behind
}

// overdue returns an error once it is not worth waiting for.
func (l laggard) overdue(waited, limit time.Duration, end uint64) error {
	if waited <= limit && (l.Problem == "" || waited <= failingWait) {
		return nil
	}
	return protocol.Errorf(protocol.CodeUnavailable, "the log is erased, but %s may still have a copy: %s. It drops that once it catches up; repeat the erasure to wait for it",
		l.name, cmp.Or(l.Problem, fmt.Sprintf("after %v it has reached only commit %d of %d", limit, l.Through, end)))
}
