package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// batchBytes is the size at which a batch takes no more events.
	batchBytes = 512 << 10
	// saveEvery is how often a bookmark moves past commits that hold nothing for its observer.
	saveEvery = 5 * time.Second
	// receiptGrace is how long a pump that is stopping waits for a receipt, to save its observer a repeat.
	receiptGrace = time.Second
)

var errWorkerLeft = errors.New("its worker has left")

// feed is a pump's unbroken run with one worker.
type feed struct {
	*pump
	worker *presence.Worker
	mark   *bookmark
	joiner *sessionlog.Joiner

	batch protocol.Batch
	size  int
	// through is the last commit that is wholly in the batch or before it.
	through uint64
}

// latestBeat returns nil once the worker has died or left.
func (f *feed) latestBeat() *presence.Worker {
	return f.roster.Find(f.address, func(w *presence.Worker) bool {
		return w.Worker == f.worker.Worker && w.State != protocol.Gone && time.Since(w.Seen) < protocol.Silence
	})
}

// add puts the wanted events of the next commit in the batch, and sends that whenever it is full.
func (f *feed) add(ctx context.Context, commit sessionlog.Commit) error {
	if commit.Stream != f.through+1 && !commit.AfterRemoval { // a consumer passes over a message that it cannot read
		f.report(fmt.Sprintf("commits %d to %d of the stream are missing", f.through+1, commit.Stream-1))
	}
	records, err := f.joiner.Records(ctx, commit)
	if _, corrupt := errors.AsType[*events.CorruptError](err); corrupt || errors.Is(err, sessionlog.ErrUnanchored) {
		f.report(fmt.Sprintf("commit %d of the stream, in session %s, cannot be verified: %v", commit.Stream, commit.SessionID, err))
	} else if err != nil && !errors.Is(err, sessionlog.ErrErased) {
		return err
	}
	for i := range records {
		if !f.worker.Wants(records[i].Type()) {
			continue
		}
		// A full batch waits for the next commit, so that the bookmark can follow, unless this one is itself large.
		if f.size >= 2*batchBytes {
			if err := f.flush(ctx); err != nil {
				return err
			}
		}
		f.batch.Lines, f.size = append(f.batch.Lines, string(records[i].Line)), f.size+len(records[i].Line)
	}
	if f.through = commit.Stream; f.size >= batchBytes {
		return f.flush(ctx)
	}
	return nil
}

func (f *feed) report(damage string) {
	f.logger.Error("the log is damaged, and an observer misses events", "damage", damage)
	f.damaged.Inc()
	f.batch.Damage = append(f.batch.Damage, damage)
}

// flush sends the batch, and moves the bookmark once the worker has acknowledged it.
func (f *feed) flush(ctx context.Context) error {
	empty := len(f.batch.Lines)+len(f.batch.Damage) == 0
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if empty && (f.through == f.mark.After || time.Since(f.mark.savedAt) < saveEvery) {
		if f.through > f.progress.Through {
			f.announce(f.worker, presence.Feed{Through: f.through})
		}
		return nil
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(receiptGrace, cancel) })()
	if !empty {
		if err := f.send(lasting); err != nil {
			return err
		}
		f.batch, f.size, f.pause = protocol.Batch{}, 0, 0
	}
	if err := f.mark.move(lasting, f.through); err != nil {
		return fmt.Errorf("cannot save its place in the log: %w", err)
	}
	f.announce(f.worker, presence.Feed{Through: f.through})
	return nil
}

// send waits for the receipt while the worker lives. Workers enforce timeouts: the one here is for a lost message.
func (f *feed) send(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for bus.Sleep(ctx, protocol.BeatEvery) {
			if f.latestBeat() == nil {
				cancel(errWorkerLeft)
			}
		}
	}()
	var receipt protocol.Verdict
	f.batch.V = protocol.Version
	err := f.Bus.Request(ctx, f.address.Events(f.worker.Worker), &f.batch, &receipt, time.Duration(f.worker.Timeout)+protocol.Silence)
	if err == nil && receipt.Error != nil {
		return receipt.Error
	}
	return err
}
