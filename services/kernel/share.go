package kernel

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/protocol"
)

// listenFirst is how long a kernel listens for the others before it works out its share.
const listenFirst = 200 * time.Millisecond

// share is the partitions that this kernel works on. Every kernel works out its own from who is
// alive, so there is no coordinator. While views differ, a partition has two kernels or none:
// the fence settles the first case, and senders repeat themselves through the second.
type share struct {
	// terms holds a number for each owned partition, new for each time that it is gained, and 0 for the others.
	terms [protocol.Partitions]atomic.Uint64
	// lease is when the others will give up on this kernel, unless they hear from it.
	lease  atomic.Pointer[time.Time]
	gained chan struct{}

	// Only keepShare uses these.
	lastTerm uint64
	subs     [protocol.Partitions][]*nats.Subscription
}

// owns reports whether the kernel should act for a partition now. One that has
// been frozen or cut off has missed heartbeats, so it must not judge anyone silent.
func (s *share) owns(partition int) bool { return s.terms[partition].Load() != 0 && s.leased() }

func (s *share) leased() bool {
	lease := s.lease.Load()
	return lease != nil && time.Now().Before(*lease)
}

// keepShare follows the kernels' comings and goings until this one stops.
func (k *Kernel) keepShare(alone bool, joined func()) {
	defer k.take(nil)
	started := time.Now()
	var deaf time.Time // when it last could not hear the others
	if !alone {
		deaf = started
	}
	for tick := time.Tick(50 * time.Millisecond); ; {
		changed := k.roster.Changed()
		kernels := k.roster.Services(Name)
		if k.share.lease.Load() != nil && !k.share.leased() {
			k.take(nil)
			k.roster.CallRoll()
			deaf = time.Now()
		}
		// Hearing its own beat come back proves that the others could hear it too.
		if i := slices.IndexFunc(kernels, func(s presence.Service) bool { return s.ID == k.beacon.ID() }); i >= 0 {
			k.share.lease.Store(new(kernels[i].SentAt.Add(presence.Lease)))
		}
		if k.share.leased() && time.Since(deaf) >= listenFirst {
			k.take(candidates(kernels))
			joined()
		} else if time.Since(started) > presence.Lease {
			joined()
		}
		select {
		case <-changed:
		case <-tick:
		case <-k.ctx.Done():
			return
		}
	}
}

// candidates returns the ids of the kernels that share the work: the residents, or else the oldest guest.
func candidates(kernels []presence.Service) (ids []string) {
	for _, kernel := range kernels {
		if !kernel.Guest {
			ids = append(ids, kernel.ID)
		}
	}
	if len(ids) == 0 && len(kernels) > 0 {
		return []string{kernels[0].ID}
	}
	return ids
}

// owner picks a partition's kernel by rendezvous hashing, so a kernel that comes or goes moves only its own share.
func owner(partition int, ids []string) (best string) {
	var top string
	for _, id := range ids {
		if sum := sha256.Sum256([]byte(id + strconv.Itoa(partition))); string(sum[:]) > top {
			best, top = id, string(sum[:])
		}
	}
	return best
}

// take makes the kernel's share what it should be among these candidates.
func (k *Kernel) take(ids []string) {
	var gained, lost int
	for partition := range protocol.Partitions {
		mine, had := owner(partition, ids) == k.beacon.ID(), k.share.terms[partition].Load() != 0
		switch {
		case mine && !had:
			k.share.lastTerm++
			k.share.terms[partition].Store(k.share.lastTerm)
			if gained++; k.listen(partition) != nil {
				k.drop(partition) // and try again on the next tick
			}
		case had && !mine:
			k.drop(partition)
			lost++
		}
	}
	if gained+lost > 0 {
		k.Logger.Debug("partitions moved", "gained", gained, "lost", lost, "kernels", len(ids))
	}
	if lost > 0 {
		k.forgetUnowned()
	}
	if gained > 0 {
		select {
		case k.share.gained <- struct{}{}:
		default:
		}
	}
}

// listen subscribes outside any queue group: a frozen kernel stays connected, and must not swallow a share of the messages.
func (k *Kernel) listen(partition int) error {
	for subject, handle := range map[string]func(int, *nats.Msg){
		api.Commands(partition): k.onCommand, protocol.Everyone.Report(partition): k.onReport,
	} {
		sub, err := k.Bus.Subscribe(subject, func(msg *nats.Msg) {
			if !k.spawn(func() { handle(partition, msg) }) {
				_ = k.Bus.Publish(msg.Reply, protocol.Refuse(errMoved))
			}
		})
		if err != nil {
			return err
		}
		k.share.subs[partition] = append(k.share.subs[partition], sub)
	}
	return nil
}

func (k *Kernel) drop(partition int) {
	k.share.terms[partition].Store(0)
	for _, sub := range k.share.subs[partition] {
		_ = sub.Drain() // what is on its way gets a refusal, so that its sender need not time out
	}
	k.share.subs[partition] = nil
}
