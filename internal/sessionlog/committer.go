package sessionlog

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/squeeze"
)

const (
	// Up to maxSingles commits go as plain publishes, with a sync each.
	// More share an atomic batch, which costs several syncs however large it is.
	maxSingles    = 8
	maxBatch      = 1000 // the server's limit
	maxBatchBytes = 8 << 20
)

// committer is the group commit. One round is in flight at a time, and the next takes whatever
// gathered meanwhile, so it never waits to fill a batch.
type committer struct {
	js jetstream.JetStream

	mu      sync.Mutex
	pending []*commit
	busy    bool
}

type commit struct {
	msg *nats.Msg
	// lines is the message's body, until that is squeezed.
	lines  []byte
	done   chan struct{}
	stream uint64
	err    error
}

// message returns what to publish. Squeezing here spares every writer's goroutine the stack for it.
func (m *commit) message() *nats.Msg {
	if m.msg.Data == nil {
		m.msg.Data = squeeze.Encode(m.lines)
	}
	return m.msg
}

// commit stores lines as the body of a message, and returns its stream sequence.
func (c *committer) commit(msg *nats.Msg, lines []byte) (uint64, error) {
	mine := &commit{msg: msg, lines: lines, done: make(chan struct{})}
	c.mu.Lock()
	first := !c.busy
	if c.busy = true; !first {
		c.pending = append(c.pending, mine)
	}
	c.mu.Unlock()

	if first { // with nothing in flight, the caller saves a hand-over by publishing for itself
		c.singles([]*commit{mine})
		if round := c.next(); round != nil {
			go c.run(round)
		}
	}
	<-mine.done
	return mine.stream, mine.err
}

// next returns the next round, or nil and leaves the committer idle.
func (c *committer) next() []*commit {
	c.mu.Lock()
	defer c.mu.Unlock()
	round := c.fill(nil)
	c.busy = round != nil
	return round
}

// fill moves pending commits into a round, as far as it has room. Its caller holds the lock.
func (c *committer) fill(round []*commit) []*commit {
	size := 0
	for _, member := range round {
		size += len(member.lines)
	}
	for len(c.pending) > 0 && len(round) < maxBatch && size < maxBatchBytes {
		size += len(c.pending[0].lines)
		round, c.pending[0], c.pending = append(round, c.pending[0]), nil, c.pending[1:]
	}
	return round
}

func (c *committer) run(round []*commit) {
	for ; round != nil; round = c.next() {
		if len(round) <= maxSingles {
			c.singles(round)
		} else {
			c.batch(round)
		}
	}
}

func (c *committer) singles(round []*commit) {
	futures := make([]jetstream.PubAckFuture, len(round))
	for i, member := range round {
		futures[i], member.err = c.js.PublishMsgAsync(member.message())
	}
	for i, member := range round {
		if member.err == nil {
			member.stream, member.err = await(futures[i])
		}
		member.finish()
	}
}

// batch commits a round, and whatever gathers while the server opens the batch. A single server spends most of
// a batch's time on that, in making a place on disk to stage it. So a late commit misses only the two syncs at the end.
func (c *committer) batch(round []*commit) {
	id := []string{rand.Text()[:8]} // it is stored with each member, and need differ only from those in flight
	err := c.open(batched(id, 0, round[0].message()))
	var last uint64
	if err == nil {
		c.mu.Lock()
		round = c.fill(round)
		c.mu.Unlock()
		last, err = c.close(id, round)
	}
	if _, refused := errors.AsType[*jetstream.APIError](err); refused || errors.Is(err, errNotOpened) {
		// One member's stale fence refuses them all, and the server does not say whose.
		for _, member := range round {
			member.msg = unbatched(member.msg)
		}
		c.singles(round)
		return
	}
	for i, member := range round {
		member.stream, member.err = last-uint64(len(round)-1-i), err
		member.finish()
	}
}

var errNotOpened = errors.New("the server did not open the batch")

// open sends a batch's first member. The server's answer is empty once it has staged that.
func (c *committer) open(first *nats.Msg) error {
	answer, err := c.js.Conn().RequestMsg(first, timeout)
	if errors.Is(err, nats.ErrNoResponders) || err == nil && len(answer.Data) > 0 {
		return errNotOpened
	}
	return err
}

// close sends the other members, and returns the stream sequence of the last.
func (c *committer) close(id []string, round []*commit) (uint64, error) {
	end := len(round) - 1
	for i := 1; i < end; i++ {
		if err := c.js.Conn().PublishMsg(batched(id, i, round[i].message())); err != nil {
			return 0, err
		}
	}
	last := batched(id, end, round[end].message())
	last.Header.Set(headerBatchCommit, "1")
	future, err := c.js.PublishMsgAsync(last)
	if err != nil {
		return 0, err
	}
	return await(future)
}

const headerBatch, headerBatchSequence, headerBatchCommit = "Nats-Batch-Id", "Nats-Batch-Sequence", "Nats-Batch-Commit"

// batched makes a message the i-th of a batch, from 0.
func batched(id []string, i int, msg *nats.Msg) *nats.Msg {
	msg.Header[headerBatch], msg.Header[headerBatchSequence] = id, []string{strconv.Itoa(i + 1)}
	return msg
}

// unbatched undoes that.
func unbatched(msg *nats.Msg) *nats.Msg {
	header := maps.Clone(msg.Header) // the client may still hold the message
	delete(header, headerBatch)
	delete(header, headerBatchSequence)
	delete(header, headerBatchCommit)
	return &nats.Msg{Subject: msg.Subject, Header: header, Data: msg.Data}
}

func await(future jetstream.PubAckFuture) (uint64, error) {
	select {
	case ack := <-future.Ok():
		return ack.Sequence, nil
	case err := <-future.Err():
		return 0, err
	}
}

func (m *commit) finish() {
	// A cluster answers with the second code while another write to the subject is in flight.
	const wrongLastSequence, writeInFlight = 10071, 10164
	if api, ok := errors.AsType[*jetstream.APIError](m.err); ok && (api.ErrorCode == wrongLastSequence || api.ErrorCode == writeInFlight) {
		m.err = ErrConflict
	} else if m.err != nil {
		m.err = fmt.Errorf("cannot write to the log: %w", m.err)
	}
	close(m.done)
}
