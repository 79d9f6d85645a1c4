package kernel

import (
	"errors"
	"maps"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

const sweepEvery = 2 * time.Second

// sweeper finds running sessions that this kernel should be watching and is not: those of a partition
// that it has just gained, and any that a stale kernel committed to before it died.
type sweeper struct {
	*Kernel
	// swept holds, for each partition, the term and the stream sequence that it is swept through.
	swept [protocol.Partitions]struct{ term, through uint64 }
	// orphans maps the sessions still to adopt to their last commit.
	orphans map[string]uint64
}

func (k *Kernel) keepSweeping() {
	s := sweeper{Kernel: k, orphans: map[string]uint64{}}
	for wait := sweepEvery; ; {
		select {
		case <-k.share.gained:
		case <-time.After(wait):
		case <-k.ctx.Done():
			return
		}
		wait = sweepEvery
		if err := s.find(); err != nil {
			k.Logger.Debug("cannot look for running sessions", "error", err)
			wait = sweepEvery / 8
		}
		s.adopt()
	}
}

// find starts from the recorder's list, so its time does not grow with the number of
// finished sessions, and reads the headers of the commits that the recorder has not seen.
func (s *sweeper) find() error {
	var owned []int
	swept, from := s.swept, uint64(math.MaxUint64)
	for partition := range protocol.Partitions {
		if term := s.share.terms[partition].Load(); term != 0 {
			if swept[partition].term != term {
				swept[partition].term, swept[partition].through = term, 0
			}
			owned, from = append(owned, partition), min(from, swept[partition].through)
		}
	}
	if len(owned) == 0 {
		return nil
	}
	end, err := s.Log.End(s.ctx)
	if err != nil || from >= end {
		return err
	}
	if running := s.askRecorder(owned); running.Checkpoint > from {
		maps.Copy(s.orphans, running.Sessions)
		from = running.Checkpoint
	}
	cursor := s.Log.Scan(from, true)
	defer cursor.Close()
	for more := true; more && cursor.After < end; {
		commits, ahead, err := cursor.Next(s.ctx)
		if more = ahead; err != nil || s.ctx.Err() != nil {
			return err
		}
		for _, commit := range commits {
			if s.orphans[commit.SessionID] = commit.Stream; !commit.NeedsKernel() {
				delete(s.orphans, commit.SessionID)
			}
		}
	}
	for _, partition := range owned {
		swept[partition].through = cursor.After
	}
	s.swept = swept
	return nil
}

// askRecorder returns nothing if no recorder answers. It tries again after silence, since
// the other replica may do better, and the alternative may be to scan the whole log.
func (s *sweeper) askRecorder(partitions []int) (running api.Running) {
	for range 4 {
		if err := s.Bus.Request(s.ctx, api.ListRunning, partitions, &running, 500*time.Millisecond); err == nil {
			return running
		} else if !errors.Is(err, nats.ErrTimeout) {
			break
		}
	}
	return api.Running{}
}

// adopt loads each orphan, which starts its watches. One that cannot be read now stays for the next sweep.
func (s *sweeper) adopt() {
	var loads errgroup.Group
	loads.SetLimit(16)
	failed := make(chan string, len(s.orphans))
	for id, stream := range s.orphans {
		if s.share.terms[protocol.Partition(id)].Load() == 0 || s.watching(id, stream) {
			continue
		}
		loads.Go(func() error {
			if refusal := protocol.Refuse(s.with(id, func(*entry) error { return nil })).Error; refusal != nil {
				if refusal.Code != protocol.CodeUnavailable {
					s.Logger.Error("cannot resume a session", "session", id, "error", refusal)
					return nil
				}
				failed <- id
			}
			return nil
		})
	}
	_ = loads.Wait()
	close(failed)
	left := map[string]uint64{}
	for id := range failed {
		left[id] = s.orphans[id]
	}
	s.orphans = left
}
