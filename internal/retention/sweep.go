package retention

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// sweepEvery is how often a keeper looks for unfinished jobs and idle sessions, unless its share changes.
	sweepEvery = time.Minute
	// watchEvery is how often it looks at its share.
	watchEvery = 250 * time.Millisecond
	// archivesAtOnce leaves most of the log's attention to live sessions.
	archivesAtOnce = 4
)

// sweeper does the jobs that nobody is asking for.
type sweeper struct {
	*Keeper
	// terms is the kernel's share as of the last sweep. In it, the commits through scanned have been dealt with.
	terms   [protocol.Partitions]uint64
	scanned uint64
	// idle maps sessions to a commit that is old enough, and may be their last.
	idle map[string]uint64
}

// Run finishes the jobs that a crash has left, and archives as the policy says, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	s, every := &sweeper{Keeper: k}, sweepEvery
	if k.After > 0 {
		every = min(every, k.After)
	}
	for tick, swept := time.Tick(watchEvery), time.Now(); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if !s.gained() && time.Since(swept) < every {
			continue
		}
		if err := errors.Join(s.finishAll(ctx), s.archiveIdle(ctx)); err != nil && ctx.Err() == nil {
			k.Logger.Warn("archiving or erasing is held up, and will be tried again", "error", err)
		}
		swept = time.Now()
	}
}

// gained reports whether the kernel has a partition that it has not swept, and then starts over.
func (s *sweeper) gained() (gained bool) {
	for partition := range s.terms {
		term := s.Sessions.Term(partition)
		gained = gained || term != 0 && term != s.terms[partition]
		s.terms[partition] = term
	}
	if gained {
		s.scanned, s.idle = 0, map[string]uint64{}
	}
	return gained
}

func (s *sweeper) owns(id string) bool { return s.Sessions.Term(protocol.Partition(id)) != 0 }

func (s *sweeper) finishAll(ctx context.Context) error {
	jobs, err := s.Log.Jobs(ctx, sessionlog.EverySession)
	for _, job := range jobs {
		if s.owns(job.SessionID) {
			unlock := s.lock(job.SessionID)
			if failure := s.finish(ctx, job.SessionID); failure != nil {
				err = failure
			}
			unlock()
		}
	}
	return err
}

// archiveIdle reads the headers of each commit once, when that is old enough. So its work follows the log's growth, and not its size.
func (s *sweeper) archiveIdle(ctx context.Context) error {
	if s.After == 0 || s.idle == nil {
		return nil
	}
	horizon, err := s.Log.StoredBefore(ctx, time.Now().Add(-s.After))
	cursor := s.Log.Scan(s.scanned, true)
	defer cursor.Close()
	for more := true; more && err == nil && cursor.After < horizon; {
		var commits []sessionlog.Commit
		commits, more, err = cursor.Next(ctx)
		for _, commit := range commits {
			if commit.Stream > horizon {
				break
			}
			s.scanned = commit.Stream
			if AtRest(commit.Status) && !commit.Archived() && s.owns(commit.SessionID) {
				s.idle[commit.SessionID] = commit.Stream
			} else {
				delete(s.idle, commit.SessionID)
			}
		}
	}
	return errors.Join(err, s.archiveFound(ctx))
}

// archiveFound stops at the first failure that is not one session's own, and keeps the rest for the next sweep.
func (s *sweeper) archiveFound(ctx context.Context) error {
	var moves errgroup.Group
	moves.SetLimit(archivesAtOnce)
	// What has begun is seen through, so a failure ends only the loop.
	starting, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan string, len(s.idle))
	for id, stream := range s.idle {
		if starting.Err() != nil {
			break
		}
		moves.Go(func() error {
			if err := s.archiveIfStill(ctx, id, stream); err != nil {
				stop()
				return err
			}
			done <- id
			return nil
		})
	}
	err := moves.Wait()
	close(done)
	for id := range done {
		delete(s.idle, id)
	}
	return err
}

func (s *sweeper) archiveIfStill(ctx context.Context, id string, stream uint64) error {
	if last, err := s.Log.Glance(ctx, id); err != nil || last.Stream != stream || !s.owns(id) {
		return err
	}
	_, err := s.Archive(ctx, id, api.ArchiveOrder{})
	if err != nil && protocol.Refuse(err).Error.Code == protocol.CodeCorrupt {
		s.Logger.Error("the log is damaged, so a session is not archived", "session", id, "error", err)
		return nil
	}
	return err
}
