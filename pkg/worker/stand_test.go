package worker_test

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/test/fleet"
)

func TestMain(m *testing.M) { natstest.Main(m) }

var address = protocol.Address{Kind: plugin.KindTool, Name: "t"}

// setup is how a test's worker differs from an idempotent tool with no limits.
type setup struct {
	unsafe      bool
	timeout     time.Duration
	concurrency int
	rate        float64
}

// stand is one worker, with the test in the kernel's place.
type stand struct {
	*worker.Worker
	t       *testing.T
	kernel  *bus.Bus
	reports chan protocol.Report
	beats   chan protocol.Beat
	// refusal, while it is set, is the answer to every report.
	refusal atomic.Pointer[protocol.Error]
}

func newStand(t *testing.T, c setup, run fleet.Run) *stand {
	t.Parallel()
	server := natstest.Start(t)
	s := &stand{t: t, kernel: server.Connect(), reports: make(chan protocol.Report, 1000), beats: make(chan protocol.Beat, 10_000)}
	listen(s, address.Beat(), s.beats)
	listen(s, address.Report(0), s.reports)
	s.must(s.kernel.Conn.Flush())
	var err error
	s.Worker, err = worker.Serve(server.Connect().Conn, worker.Service{
		Address: address, Concurrency: c.concurrency, RateLimit: c.rate, Log: slog.New(slog.DiscardHandler),
		Offer: func() protocol.Offer {
			return protocol.Offer{Timeout: events.Duration(cmp.Or(c.timeout, natstest.Patience))}
		},
		Handle: worker.ToolHandler(fleet.Toolset(events.Tool{Name: "t", Idempotent: !c.unsafe}, run)),
		Redact: strings.NewReplacer("hunter2", "[secret]").Replace,
	})
	s.must(err)
	t.Cleanup(s.abandon)
	s.beat("it is ready", func(b protocol.Beat) bool { return b.State == protocol.Ready })
	return s
}

func listen[T any](s *stand, subject string, into chan<- T) {
	_, err := s.kernel.Subscribe(subject, func(msg *nats.Msg) {
		var body T
		if err := json.Unmarshal(msg.Data, &body); err != nil {
			s.t.Error(err)
		}
		_ = s.kernel.Publish(msg.Reply, protocol.Verdict{Error: s.refusal.Load()})
		into <- body
	})
	s.must(err)
}

func (s *stand) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stand) abandon() {
	over, cancel := context.WithCancel(context.Background())
	cancel()
	s.Drain(over)
}

func ref(seq int) protocol.Ref { return protocol.Ref{SessionID: "s", Seq: uint64(seq), Attempt: 1} }

// offer sends a call that the log holds to be idempotent.
func (s *stand) offer(seq int, adjust ...func(*protocol.Work)) {
	work := protocol.Work{V: protocol.Version, Ref: ref(seq), Tool: &plugin.ToolCall{Tool: "t", Arguments: jsontext.Value(`{}`), Idempotent: true}}
	for _, change := range adjust {
		change(&work)
	}
	s.must(s.kernel.Publish(address.Work(""), &work))
}

func (s *stand) report() protocol.Report {
	s.t.Helper()
	return natstest.Receive(s.t, s.reports)
}

// failure returns the next report, which must be a failure of that kind.
func (s *stand) failure(kind events.FailureKind) events.Failure {
	s.t.Helper()
	report := s.report()
	if report.Failed == nil || report.Failed.Error.Kind != kind {
		s.t.Fatalf("got %+v (%+v), want a failure of kind %s", report, report.Failed, kind)
	}
	return report.Failed.Error
}

// beat returns the next beat that matches.
func (s *stand) beat(what string, match func(protocol.Beat) bool) (beat protocol.Beat) {
	s.t.Helper()
	natstest.Eventually(s.t, what, func() bool {
		for len(s.beats) > 0 {
			if beat = <-s.beats; match(beat) {
				return true
			}
		}
		s.must(s.kernel.Conn.Publish(protocol.RollCall, nil))
		return false
	})
	return beat
}

func (s *stand) holds(running, queued int) {
	s.t.Helper()
	s.beat("it holds the right work", func(b protocol.Beat) bool { return len(b.Running) == running && len(b.Queued) == queued })
}
