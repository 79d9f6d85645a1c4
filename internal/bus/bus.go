// Package bus carries JSON messages of any size over core NATS.
//
// A body that does not fit one NATS message travels as parts on the same subject, each with the
// header "Reel-Part: ID INDEX COUNT". Parts cannot go to a queue group, which would scatter them.
package bus

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/protocol"
)

// ErrNobody means that nobody listens on a request's subject.
var ErrNobody = errors.New("nobody is listening")

// Bus is a NATS connection that speaks JSON.
type Bus struct {
	Conn *nats.Conn

	inbox   string
	replies *nats.Subscription
	mu      sync.Mutex
	last    uint64
	waiting map[string]chan *nats.Msg
}

// New wraps a connection.
func New(conn *nats.Conn) (*Bus, error) {
	b := &Bus{Conn: conn, inbox: conn.NewInbox() + ".", waiting: map[string]chan *nats.Msg{}}
	var err error
	b.replies, err = b.Subscribe(b.inbox+"*", func(msg *nats.Msg) {
		b.mu.Lock()
		defer b.mu.Unlock()
		select {
		case b.waiting[msg.Subject] <- msg:
		default: // answered already, or given up on
		}
	})
	return b, err
}

// Close stops listening for replies. The connection stays open.
func (b *Bus) Close() { _ = b.replies.Unsubscribe() }

// Subscribe calls handle with each whole message, one at a time.
func (b *Bus) Subscribe(subject string, handle nats.MsgHandler) (*nats.Subscription, error) {
	var parts assembler
	sub, err := b.Conn.Subscribe(subject, func(msg *nats.Msg) {
		if msg = parts.add(msg); msg != nil {
			handle(msg)
		}
	})
	if err != nil {
		return nil, err
	}
	return sub, sub.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxBody)
}

// Publish sends body to a subject. An empty subject, as in a request that wants no reply, sends nothing.
func (b *Bus) Publish(subject string, body any) error {
	if subject == "" {
		return nil
	}
	return Encode(body, func(data []byte) error { return b.send(subject, "", data) })
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Encode lends use a body's JSON. A connection copies what it is given, so nothing need be allocated for a message.
func Encode(body any, use func(data []byte) error) error {
	buffer := buffers.Get().(*bytes.Buffer)
	if err := json.MarshalWrite(buffer, body); err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	err := use(buffer.Bytes())
	if buffer.Reset(); buffer.Cap() <= 64<<10 {
		buffers.Put(buffer)
	}
	return err
}

// Request sends a request once and decodes the first reply into reply.
func (b *Bus) Request(ctx context.Context, subject string, request, reply any, timeout time.Duration) error {
	return Encode(request, func(data []byte) error { return b.request(ctx, subject, data, reply, timeout) })
}

func (b *Bus) request(ctx context.Context, subject string, data []byte, reply any, timeout time.Duration) error {
	answer := make(chan *nats.Msg, 1)
	b.mu.Lock()
	b.last++
	inbox := b.inbox + strconv.FormatUint(b.last, 36)
	b.waiting[inbox] = answer
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		delete(b.waiting, inbox)
		b.mu.Unlock()
	}()

	if err := b.send(subject, inbox, data); err != nil {
		return err
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case msg := <-answer:
		if len(msg.Data) == 0 && msg.Header.Get("Status") == "503" {
			return ErrNobody
		}
		return json.Unmarshal(msg.Data, reply)
	case <-timer.C:
		return fmt.Errorf("no answer in %s: %w", timeout, nats.ErrTimeout)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
