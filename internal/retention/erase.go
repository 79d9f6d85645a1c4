package retention

import (
	"context"
	"errors"
	"slices"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
)

// Erase leaves nothing of a session in the log or its archives but a tombstone. First it notes that the
// sessions named by with are to be erased too, so that they are even if nobody asks again.
func (k *Keeper) Erase(ctx context.Context, id, actor string, with []string) error {
	defer k.lock(id)()
	ids := slices.Concat(with, []string{id})
	if err := k.refuseBorrowed(ctx, ids); err != nil {
		return err
	}
	var jobs []*sessionlog.Job
	for _, each := range ids {
		jobs = append(jobs, &sessionlog.Job{SessionID: each, ErasedBy: actor})
	}
	if err := k.Log.BeginJobs(ctx, jobs...); err != nil {
		return err
	}
	return k.finish(ctx, id)
}

func (k *Keeper) erase(ctx context.Context, id, actor string) error {
	var last sessionlog.Commit
	err := k.Sessions.Seize(id, func() (err error) {
		last, err = k.entomb(ctx, id, actor)
		return err
	})
	if err != nil || !last.Erased() {
		return err
	}
	return k.Log.Scrub(ctx, last, func(file string) error { return remove(ctx, file) })
}

// entomb returns a session's tombstone, which it commits if need be, or the zero Commit if there is no such session.
func (k *Keeper) entomb(ctx context.Context, id, actor string) (sessionlog.Commit, error) {
	for {
		last, err := k.Log.Latest(ctx, id)
		switch {
		case err == nil && last.Lost():
			return last, protocol.Errorf(protocol.CodeCorrupt, "the NATS server cannot read the last commit of session %s, so no tombstone can follow it", id)
		case err != nil || last.Stream == 0 || last.Erased():
			return last, err
		}
		if err := k.Log.AppendTombstone(ctx, last, actor); err != nil && !errors.Is(err, sessionlog.ErrConflict) {
			return last, err
		}
	}
}
