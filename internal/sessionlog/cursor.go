package sessionlog

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// pageSize keeps a page of the largest commits within what a NATS client will buffer.
const pageSize = 200

// Cursor reads the commits of all sessions in stream order. It is not safe for concurrent use.
type Cursor struct {
	// After is the stream sequence of the last commit that it returned.
	After uint64

	log         *Log
	headersOnly bool
	consumer    jetstream.Consumer
	delivered   uint64
	// owed says that the consumer had more commits after the last one that arrived.
	owed bool

	// refill is nil if it reads only what the stream has. held is the part of a page that it has not returned, and more is as of that page.
	refill *Refill
	held   []Commit
	more   bool
}

// Scan returns a cursor over the commits that the stream has after a sequence. With headersOnly, they come without their events.
func (l *Log) Scan(after uint64, headersOnly bool) *Cursor {
	return &Cursor{After: after, log: l, headersOnly: headersOnly}
}

// Follow is Scan with the archived commits too, each in its place. Given emitters,
// it leaves out the archives in which none of those actors has a custom event.
func (l *Log) Follow(after uint64, emitters ...string) *Cursor {
	return &Cursor{After: after, log: l, refill: &Refill{log: l, scan: l.scanHeaders, emitters: emitters}}
}

// Next returns the next page of commits without waiting, and whether more are ready.
// After an error it can be called again: nothing is skipped.
func (c *Cursor) Next(ctx context.Context) (commits []Commit, more bool, err error) {
	if len(c.held) == 0 {
		if c.held, c.more, err = c.next(ctx); err != nil {
			c.more = true
			c.closeConsumer()
		}
		if len(c.held) == 0 {
			return nil, false, err
		}
	}
	commits, reached := c.held, c.held[len(c.held)-1].Stream
	if c.refill != nil {
		if commits, reached, err = c.refill.Merge(ctx, c.After, reached, c.held); err != nil {
			return nil, false, err
		}
	}
	for c.After = reached; len(c.held) > 0 && c.held[0].Stream <= reached; {
		c.held = c.held[1:]
	}
	if len(c.held) == 0 {
		c.held = nil // an idle cursor keeps no page alive
	}
	return commits, c.more || c.held != nil, nil
}

// Gather is Next, with further pages for as long as they are ready and the commits are smaller than size bytes.
func (c *Cursor) Gather(ctx context.Context, size int) (commits []Commit, more bool, err error) {
	for more = true; more && size > 0; {
		var page []Commit
		if page, more, err = c.Next(ctx); err != nil && len(commits) > 0 {
			return commits, true, nil
		}
		for _, commit := range page {
			if size -= len(commit.body); commit.chunks != "" {
				size = 0
			}
		}
		commits = append(commits, page...)
	}
	return commits, more, err
}

func (c *Cursor) next(ctx context.Context) (commits []Commit, more bool, err error) {
	if c.consumer == nil {
		// The position is ours to keep, so the consumer needs no acks, replicas or disk.
		c.consumer, err = c.log.js.CreateConsumer(ctx, Stream, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: c.After + 1, HeadersOnly: c.headersOnly,
			AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: 30 * time.Second,
		})
		if c.delivered, c.owed = 0, false; err != nil {
			return nil, false, err
		}
	}
	started := time.Now()
	page, err := c.consumer.FetchNoWait(pageSize)
	if err != nil {
		return nil, false, err
	}
	for msg := range page.Messages() {
		meta, err := msg.Metadata()
		if c.delivered++; err != nil || meta.Sequence.Consumer != c.delivered {
			return commits, false, errors.Join(err, errors.New("a delivery was lost"))
		}
		commits = append(commits, newCommit(msg.Subject(), meta.Sequence.Stream, msg.Headers(), msg.Data()))
		more = meta.NumPending > 0
		c.owed = more
	}
	if len(commits) == 0 && (c.owed || time.Since(started) > 900*time.Millisecond) {
		// The client reports a pull that nobody answered as an empty page. So is one after the end of a page was lost.
		return nil, false, errors.New("the consumer does not answer")
	}
	return commits, more, page.Error()
}

// Close frees what the cursor holds, here and on the server. It can be used again, from any After.
func (c *Cursor) Close() {
	if c.held = nil; c.refill != nil {
		c.refill.Close()
	}
	c.closeConsumer()
}

func (c *Cursor) closeConsumer() {
	if c.consumer != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = c.log.js.DeleteConsumer(ctx, Stream, c.consumer.CachedInfo().Name) // else it expires
		c.consumer = nil
	}
}
