package client

import (
	"context"
	"fmt"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// An erasure gives up on an observer that still fails after failingPatience, or is still behind after observerPatience.
const failingPatience, observerPatience = 3 * time.Second, time.Minute

// laggard is a keeper of a copy of the log that has yet to deal with an erasure.
type laggard struct {
	name string
	// feed is set for an observer.
	feed *presence.Feed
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
		for _, l := range behind {
			if err := l.overdue(time.Since(began), end); err != nil {
				return err
			}
			// Even one that keeps up takes a poll and a beat to say so.
			if !named[l.name] && time.Since(began) > 3*presence.ServiceBeat {
				named[l.name] = true
				waiting(l.name)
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
			behind = append(behind, laggard{name: fmt.Sprintf("the %s on %s", s.Name, s.Host)})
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
			behind = append(behind, laggard{name: w.String(), feed: &feed})
		}
	}
	return behind
}

// overdue returns an error once an observer is not worth waiting for. A service is waited for however long it takes to rebuild.
func (l laggard) overdue(waited time.Duration, end uint64) error {
	const format = "the log is erased, but %s may still have a copy: %s. It drops that once it catches up; repeat the erasure to wait for it"
	switch {
	case l.feed != nil && l.feed.Problem != "" && waited > failingPatience:
		return protocol.Errorf(protocol.CodeUnavailable, format, l.name, l.feed.Problem)
	case l.feed != nil && waited > observerPatience:
		return protocol.Errorf(protocol.CodeUnavailable, format, l.name, fmt.Sprintf("it has reached only commit %d of %d", l.feed.Through, end))
	}
	return nil
}
