package bus_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/protocol"
)

func TestMain(m *testing.M) { natstest.Main(m) }

type reply struct {
	protocol.Verdict
	Text string
}

func small(o *server.Options) { o.MaxPayload = 8 << 10 }

// serve answers each request on "ask", unless answer returns nil.
func serve(t *testing.T, b *bus.Bus, answer func(request string) *reply) {
	_, err := b.Subscribe("ask", func(msg *nats.Msg) {
		var request string
		if err := json.Unmarshal(msg.Data, &request); err != nil {
			t.Errorf("a broken request arrived: %v", err)
		}
		if r := answer(request); r != nil {
			_ = b.Publish(msg.Reply, r)
		}
	})
	if err = errors.Join(err, b.Conn.Flush()); err != nil {
		t.Error(err)
	}
}

func echo(request string) *reply { return &reply{Text: request} }

func TestBodiesOfAnySizeCrossWithoutMixing(t *testing.T) {
	s := natstest.Start(t, small)
	b := s.Connect()
	serve(t, s.Connect(), echo)
	var all sync.WaitGroup
	whole := b.MaxMessage() - len(`""`)
	for i, size := range []int{0, whole - 1, whole, whole + 1, whole + b.MaxMessage(), 500_000, 500_000, 500_000} {
		all.Go(func() {
			var got reply
			want := strings.Repeat(string(rune('a'+i)), size)
			if err := b.Request(t.Context(), "ask", want, &got, natstest.Patience); err != nil || got.Text != want {
				t.Errorf("%d bytes came back as %d (%v)", size, len(got.Text), err)
			}
		})
	}
	all.Wait()
}

func TestABodyThatMissesAPartIsDroppedWholeAndSentAgain(t *testing.T) {
	for lost := range int32(3) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			s := natstest.Start(t, small)
			link := s.Link()
			want := strings.Repeat("x", 2*link.MaxMessage()+10)
			serve(t, s.Connect(), echo)
			var parts atomic.Int32
			link.Tap(func(string, []byte) natstest.Fate {
				if parts.Add(1) == lost+1 {
					return natstest.Drop
				}
				return natstest.Pass
			})
			if got, err := link.Insist[reply](t.Context(), "ask", want); err != nil || got.Text != want || parts.Load() < 6 {
				t.Errorf("got %d bytes after %d parts (%v)", len(got.Text), parts.Load(), err)
			}
		})
	}
}

func TestARequestSaysWhyItGotNoAnswer(t *testing.T) {
	b := natstest.Start(t).Connect()
	if err := b.Request(t.Context(), "ask", "", &reply{}, natstest.Patience); !errors.Is(err, bus.ErrNobody) {
		t.Errorf("with nobody listening: %v", err)
	}
	serve(t, b, func(string) *reply { return nil })
	if err := b.Request(t.Context(), "ask", "", &reply{}, time.Millisecond); !errors.Is(err, nats.ErrTimeout) {
		t.Errorf("with a silent listener: %v", err)
	}
}

func TestInsistRidesOutAnOutage(t *testing.T) {
	s := natstest.Start(t)
	link, late := s.Link(), s.Connect()
	link.Cut()
	var tries atomic.Int32
	time.AfterFunc(20*time.Millisecond, link.Mend)
	time.AfterFunc(200*time.Millisecond, func() {
		serve(t, late, func(request string) *reply {
			if tries.Add(1) < 3 {
				return &reply{Verdict: protocol.Refuse(errors.New("not yet"))}
			}
			return echo(request)
		})
	})
	if got, err := link.Insist[reply](t.Context(), "ask", "hi"); err != nil || got != (reply{Text: "hi"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestInsistStops(t *testing.T) {
	b := natstest.Start(t).Connect()
	ctx, cancel := context.WithCancel(t.Context())
	var tries atomic.Int32
	serve(t, b, func(code string) *reply {
		if code == string(protocol.CodeUnavailable) && tries.Add(1) == 3 {
			cancel()
			return nil
		}
		return &reply{Verdict: protocol.Refuse(protocol.Errorf(protocol.Code(code), "the disk is full")), Text: "detail"}
	})
	if got, err := b.Insist[reply](ctx, "ask", protocol.CodeOverloaded); !protocol.Is(err, protocol.CodeOverloaded) || got.Text != "detail" {
		t.Errorf("at a refusal: got %+v, %v", got, err)
	}
	if _, err := b.Insist[reply](ctx, "ask", "\xff"); !protocol.Is(err, protocol.CodeInvalid) {
		t.Errorf("at a request that cannot be encoded: got %v", err)
	}
	if _, err := b.Insist[reply](ctx, "ask", protocol.CodeUnavailable); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("when its context ends: got %v, want the last cause", err)
	}
	b.Conn.Close()
	if _, err := b.Insist[reply](t.Context(), "ask", ""); !errors.Is(err, nats.ErrConnectionClosed) {
		t.Errorf("when its connection is closed: got %v", err)
	}
}
