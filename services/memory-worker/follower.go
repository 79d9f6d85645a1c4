package memoryworker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const (
	// followEvery keeps short what a call has to catch up on.
	followEvery = time.Second
	// checkpointEvery is how many commits without a save it takes to move the checkpoint.
	checkpointEvery = 1000
)

// follower feeds a projection its own events, from the log of all sessions.
type follower struct {
	name string
	// actors is what the log calls the instance.
	actors  []string
	beacon  *presence.Beacon
	backend plugin.Projection
	log     *sessionlog.Log
	logger  *slog.Logger
	stop    func()
	// begun counts the rounds of catching up.
	begun atomic.Uint64

	// turn guards the rest.
	turn *semaphore.Weighted
	// done is the last round that reached the end.
	done uint64
	// cursor is nil until stored, the back end's checkpoint, has been checked. The back end has had every event up to it.
	cursor *sessionlog.Cursor
	stored plugin.Checkpoint
	// builtAt is where the log ended when the back end was last begun from nothing. It has nothing of a session erased by then.
	builtAt uint64
}

func follow(name string, backend plugin.Projection, log *sessionlog.Log, beacon *presence.Beacon, logger *slog.Logger) *follower {
	backend.Attach(log.Identity())
	f := &follower{
		name: name, actors: []string{"tool:" + name, "hook:" + name}, beacon: beacon, backend: backend, log: log, logger: logger, turn: semaphore.NewWeighted(1),
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for failures := 0; ctx.Err() == nil; bus.Sleep(ctx, followEvery) {
			if _, err := f.catchUp(ctx); err == nil {
				failures = 0
			} else if failures++; failures == 2 && ctx.Err() == nil { // one is usual when a data directory's server changes hands
				logger.Warn("a memory cannot follow the log, and will keep trying", "error", err)
			}
		}
	})
	f.stop = func() {
		cancel()
		beacon.Leave()
		if running.Wait(); f.turn.TryAcquire(1) { // or else a call hangs, and the cursor expires
			defer f.turn.Release(1)
			f.rewind()
		}
	}
	return f
}

// current calls use once the back end has every save so far, and again if its storage was emptied meanwhile.
func (f *follower) current(ctx context.Context, use func() error) error {
	for {
		before, err := f.catchUp(ctx)
		if err != nil {
			return unreachable(err)
		}
		if err := use(); err != nil {
			return err
		}
		if after, err := f.backend.Checkpoint(ctx); err != nil || after.Seq >= before.Seq {
			return err
		}
	}
}

// catchUp brings the back end to the end of the log, and returns its checkpoint. Callers that wait together share a round.
func (f *follower) catchUp(ctx context.Context) (plugin.Checkpoint, error) {
	arrived := f.begun.Load()
	if err := f.turn.Acquire(ctx, 1); err != nil {
		return plugin.Checkpoint{}, err
	}
	defer f.turn.Release(1)
	if f.done > arrived {
		return f.stored, nil
	}
	round := f.begun.Add(1)
	if err := f.reachEnd(ctx); err != nil {
		f.rewind()
		return plugin.Checkpoint{}, err
	}
	f.done = round
	return f.stored, nil
}

func (f *follower) reachEnd(ctx context.Context) error {
	end, err := f.log.End(ctx)
	if f.cursor != nil && f.cursor.After > end { // a backup was restored
		f.rewind()
	}
	for err == nil {
		if err = f.align(ctx); err != nil || f.cursor.After >= end {
			break
		}
		err = f.readPage(ctx)
	}
	if err == nil {
		f.beacon.SetClean(end)
	}
	return err
}

// align moves the cursor to the back end's checkpoint, if that is not where this follower left it.
func (f *follower) align(ctx context.Context) error {
	for {
		checkpoint, err := f.backend.Checkpoint(ctx)
		if err != nil || f.cursor != nil && checkpoint == f.stored {
			return err
		}
		f.rewind()
		end, err := f.log.End(ctx)
		var commit sessionlog.Commit
		if err == nil && checkpoint.Seq > 0 {
			commit, err = f.log.At(ctx, checkpoint.Seq)
		}
		if err != nil {
			return err
		}
		mark, builtAt := parseMark(checkpoint)
		if checkpoint.Seq == 0 {
			builtAt = end
		}
		// A commit that the log has gone past and no longer has was archived or erased.
		if builtAt <= end && (commit.Stream == 0 && checkpoint.Seq <= end || commit.Mark() == mark) {
			f.stored, f.builtAt, f.cursor = checkpoint, builtAt, f.log.Follow(checkpoint.Seq, f.actors...)
			return nil
		}
		f.logger.Warn("a memory was built from commits that the log does not have, and is rebuilt")
		if err := f.backend.Apply(ctx, checkpoint, plugin.Checkpoint{}, nil); err != nil {
			return err
		}
	}
}

func (f *follower) readPage(ctx context.Context) error {
	commits, _, err := f.cursor.Next(ctx)
	if err != nil {
		return err
	}
	if len(commits) == 0 { // the cursor is on a replica that lags
		bus.Sleep(ctx, 5*time.Millisecond)
		return ctx.Err()
	}
	if slices.ContainsFunc(commits, f.spoils) {
		f.rewind()
		return f.backend.Apply(ctx, f.stored, plugin.Checkpoint{}, nil)
	}
	var own []events.Custom
	for _, commit := range commits {
		if own, err = f.appendOwn(ctx, own, commit); err != nil {
			return err
		}
	}
	last := commits[len(commits)-1]
	if len(own) == 0 && last.Stream < f.stored.Seq+checkpointEvery {
		return ctx.Err()
	}
	from := f.stored
	f.stored = plugin.Checkpoint{Seq: last.Stream, Mark: markOf(last, f.builtAt)}
	return f.backend.Apply(ctx, from, f.stored, own)
}

// appendOwn adds the events that the instance itself emitted. The kernel, and no plugin, names an event's actor.
func (f *follower) appendOwn(ctx context.Context, own []events.Custom, commit sessionlog.Commit) ([]events.Custom, error) {
	prefix := f.name + "."
	records, err := f.log.Sift(ctx, commit, prefix)
	if _, damaged := errors.AsType[*events.CorruptError](err); damaged || errors.Is(err, sessionlog.ErrUnanchored) {
		// One damaged session must not take memory from all the others.
		f.logger.Error("a memory passes over a damaged commit", "session", commit.SessionID, "error", err)
		return own, nil
	}
	if errors.Is(err, sessionlog.ErrErased) {
		return own, nil
	}
	if len(records) > 0 {
		if condemned, err := f.condemned(ctx, commit); condemned || err != nil {
			return own, err
		}
	}
	for _, record := range records {
		event, ok := record.Payload.(*events.Custom)
		if ok && strings.HasPrefix(string(event.Name), prefix) && slices.Contains(f.actors, record.Actor) {
			own = append(own, *event)
		}
	}
	return own, err
}

// rewind makes the next round start from the back end's checkpoint.
func (f *follower) rewind() {
	if f.cursor != nil {
		f.cursor.Close()
		f.cursor = nil
	}
}

func unreachable(err error) error {
	return &events.Failure{Kind: events.KindNetwork, Retryable: true, NotRun: true, Message: "the memory cannot catch up with the log: " + err.Error()}
}
