package sessionlog

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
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
	msg    *nats.Msg
	done   chan struct{}
	stream uint64
	err    error
}

func (c *committer) commit(msg *nats.Msg) (uint64, error) {
	mine := &commit{msg: msg, done: make(chan struct{})}
	c.mu.Lock()
	first := !c.busy
	if c.busy = true; !first {
		c.pending = append(c.pending, mine)
	}
	c.mu.Unlock()

	if first { // with nothing in flight, the caller saves a hand-over by publishing for itself
		c.singles([]*commit{mine})
		if round := c.take(); round != nil {
			go c.run(round)
		}
	}
	<-mine.done
	return mine.stream, mine.err
}

// take returns the next round, or nil and leaves the committer idle.
func (c *committer) take() []*commit {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pending) == 0 {
		c.pending, c.busy = nil, false
		return nil
	}
	n := 0
	for size := 0; n < min(len(c.pending), maxBatch) && size < maxBatchBytes; n++ {
		size += len(c.pending[n].msg.Data)
	}
	round := c.pending[:n:n]
	c.pending = c.pending[n:]
	return round
}

func (c *committer) run(round []*commit) {
	for ; round != nil; round = c.take() {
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
		futures[i], member.err = c.js.PublishMsgAsync(member.msg)
	}
	for i, member := range round {
		if member.err == nil {
			member.stream, member.err = await(futures[i])
		}
		member.finish()
	}
}

func (c *committer) batch(round []*commit) {
	last, err := c.publishBatch(round)
	if _, refused := errors.AsType[*jetstream.APIError](err); refused {
		// One member's stale fence refuses them all, and the server does not say whose.
		c.singles(round)
		return
	}
	for i, member := range round {
		member.stream, member.err = last-uint64(len(round)-1-i), err
		member.finish()
	}
}

// publishBatch returns the stream sequence of the last member.
func (c *committer) publishBatch(round []*commit) (uint64, error) {
	id := []string{nuid.Next()}
	member := func(i int) *nats.Msg {
		msg := round[i].msg
		header := maps.Clone(msg.Header)
		header["Nats-Batch-Id"], header["Nats-Batch-Sequence"] = id, []string{strconv.Itoa(i + 1)}
		return &nats.Msg{Subject: msg.Subject, Header: header, Data: msg.Data}
	}
	for i := range len(round) - 1 {
		if err := c.js.Conn().PublishMsg(member(i)); err != nil {
			return 0, err
		}
	}
	last := member(len(round) - 1)
	last.Header.Set("Nats-Batch-Commit", "1")
	future, err := c.js.PublishMsgAsync(last)
	if err != nil {
		return 0, err
	}
	return await(future)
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
