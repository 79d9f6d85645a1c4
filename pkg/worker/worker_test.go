package worker_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

func TestWorkPastTheConcurrencyLimitQueues(t *testing.T) {
	gate := fleet.NewGate()
	s := newStand(t, setup{concurrency: 2}, gate.Run)
	for _, seq := range []int{1, 2, 3, 1, 3, 4, 5} { // what it already holds is not taken again
		s.offer(seq)
	}
	s.holds(2, 3)
	natstest.Eventually(t, "two calls run", func() bool { return len(gate.Entered) == 2 })
	gate.Open()
	for range 5 {
		if report := s.report(); report.Result == nil {
			t.Errorf("got %+v", report)
		}
	}
	if s.holds(0, 0); len(gate.Entered) != 5 {
		t.Errorf("it ran %d calls, want 5", len(gate.Entered))
	}
}

func TestWorkPastTheRateLimitQueues(t *testing.T) {
	s := newStand(t, setup{rate: 0.001}, fleet.OK)
	for seq := range 3 {
		s.offer(seq)
	}
	s.report()
	if s.holds(0, 2); len(s.reports) > 0 {
		t.Errorf("a second call ran: %+v", s.report())
	}
}

func TestWorkWithinTheRateLimitAllRuns(t *testing.T) {
	s := newStand(t, setup{rate: 100, concurrency: 1, timeout: time.Minute}, fleet.OK)
	for seq := range 10 {
		s.offer(seq)
	}
	for range 10 {
		if report := s.report(); report.Result == nil {
			t.Errorf("got %+v", report)
		}
	}
}

func TestACallThatOverrunsIsTimedOut(t *testing.T) {
	s := newStand(t, setup{timeout: 20 * time.Millisecond}, fleet.NewGate().Run)
	s.offer(1)
	if failure := s.failure(events.KindTimeout); !failure.Retryable || failure.NotRun || failure.Message != "no answer within 20ms" {
		t.Errorf("got %+v", failure)
	}
}

func TestACallThatHangsFreesItsSlotAndReportsLate(t *testing.T) {
	gate := fleet.NewGate()
	var calls atomic.Int32
	s := newStand(t, setup{timeout: 20 * time.Millisecond, concurrency: 1}, func(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
		if calls.Add(1) == 1 {
			return gate.Run(context.Background(), call)
		}
		return fleet.OK(ctx, call)
	})
	s.offer(1)
	s.failure(events.KindTimeout)
	s.offer(2)
	second := s.report()
	s.holds(0, 0)
	gate.Open()
	if late := s.report(); second.Seq != 2 || second.Result == nil || late.Seq != 1 || late.Result == nil {
		t.Errorf("got %+v and then %+v", second, late)
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	s := newStand(t, setup{concurrency: 1}, func(context.Context, plugin.ToolCall) (plugin.ToolResult, error) { panic("the key is hunter2") })
	for seq := range 2 {
		s.offer(seq)
		if failure := s.failure(events.KindPlugin); failure.NotRun || failure.Message != "plugin t panicked: the key is [secret]" {
			t.Errorf("got %+v", failure)
		}
	}
}

func TestAPluginThatKeepsFailingRestsAndComesBack(t *testing.T) {
	var problem atomic.Pointer[events.Failure]
	s := newStand(t, setup{}, func(context.Context, plugin.ToolCall) (plugin.ToolResult, error) {
		return plugin.ToolResult{}, problem.Load()
	})
	seq := 0
	fail := func(times int, kind events.FailureKind) {
		problem.Store(&events.Failure{Kind: kind, Message: "no route to hunter2"})
		for range times {
			seq++
			s.offer(seq)
			s.failure(kind)
		}
	}
	fail(4, events.KindNetwork)
	fail(6, events.KindInvalidRequest) // which is the caller's fault, and starts the count again
	fail(4, events.KindNetwork)
	for len(s.beats) > 0 {
		if beat := <-s.beats; beat.State != protocol.Ready {
			t.Fatalf("it gave up too soon: %+v", beat)
		}
	}
	for range 2 { // after a rest, one fault is enough
		fail(1, events.KindNetwork)
		if beat := s.beat("it rests", func(b protocol.Beat) bool { return b.State == protocol.Unavailable }); beat.Problem != "no route to [secret]" {
			t.Errorf("got %+v", beat)
		}
		s.beat("it is back", func(b protocol.Beat) bool { return b.State == protocol.Ready })
	}
}

func TestDrainFinishesWhatHasStartedAndLeavesTheRest(t *testing.T) {
	gate := fleet.NewGate()
	s := newStand(t, setup{concurrency: 1}, gate.Run)
	s.offer(1)
	s.offer(2)
	s.holds(1, 1)
	drained := make(chan int, 1)
	go func() {
		s.Drain(t.Context())
		drained <- len(gate.Entered)
	}()
	s.beat("it drains", func(b protocol.Beat) bool {
		return b.State == protocol.Draining && len(b.Running) == 1 && len(b.Queued) == 0
	})
	s.offer(3)
	gate.Open()
	if report, runs := s.report(), natstest.Receive(t, drained); report.Seq != 1 || report.Result == nil || runs != 1 {
		t.Errorf("got %+v after %d runs", report, runs)
	}
	s.beat("it says goodbye", func(b protocol.Beat) bool { return b.State == protocol.Gone })
}

func TestACallCutShortByADrainIsLeftToTheKernel(t *testing.T) {
	gate := fleet.NewGate()
	s := newStand(t, setup{}, gate.Run)
	s.offer(1)
	natstest.Receive(t, gate.Entered)
	s.abandon()
	s.beat("it says goodbye", func(b protocol.Beat) bool { return b.State == protocol.Gone })
	if s.must(s.kernel.Conn.Flush()); len(s.reports) > 0 {
		t.Errorf("it used up an attempt: %+v", s.report().Failed)
	}
}

func TestAbortStopsRunningAndQueuedWork(t *testing.T) {
	gate := fleet.NewGate()
	s := newStand(t, setup{concurrency: 1}, gate.Run)
	s.offer(1)
	s.offer(2)
	s.holds(1, 1)
	s.must(s.kernel.Publish(address.Abort(), ref(2)))
	s.holds(1, 0)
	s.must(s.kernel.Publish(address.Abort(), ref(1)))
	if s.holds(0, 0); len(gate.Entered) != 1 {
		t.Errorf("%d calls ran, want 1", len(gate.Entered))
	}
}

func TestAResultIsRepeatedUntilTheKernelHasIt(t *testing.T) {
	gate := fleet.NewGate()
	gate.Open()
	s := newStand(t, setup{}, gate.Run)
	s.refusal.Store(protocol.Refuse(errors.New("the log is away")).Error)
	s.offer(1)
	first := s.report()
	s.offer(1)
	s.holds(1, 0)
	again := s.report()
	s.refusal.Store(nil)
	if s.holds(0, 0); again.Nonce != first.Nonce || again.Result == nil || len(gate.Entered) != 1 {
		t.Errorf("got %+v and then %+v, after %d runs", first, again, len(gate.Entered))
	}
}

func TestACallIsRepeatableOnlyIfBothTheLogAndTheWorkerSaySo(t *testing.T) {
	for name, c := range map[string]struct {
		log, worker, again, refused bool
		want                        string
	}{
		"both":                         {log: true, worker: true, again: true, want: "result"},
		"only the worker":              {worker: true, want: "claim result"},
		"only the log":                 {log: true, want: "claim result"},
		"only the log, offered before": {log: true, again: true, want: "claim failed"},
		"neither, offered before":      {again: true, want: "claim result"},
		"neither, claimed by another":  {refused: true, want: "claim"},
	} {
		t.Run(name, func(t *testing.T) {
			gate := fleet.NewGate()
			gate.Open()
			s := newStand(t, setup{unsafe: !c.worker}, gate.Run)
			if c.refused {
				s.refusal.Store(&protocol.Error{Code: protocol.CodeClosed})
			}
			s.offer(1, func(w *protocol.Work) { w.Tool.Idempotent, w.Again = c.log, c.again })
			for want := range strings.FieldsSeq(c.want) {
				if r := s.report(); !map[string]bool{"claim": r.Claim, "result": r.Result != nil, "failed": r.Failed != nil && !r.Failed.Error.NotRun}[want] {
					t.Errorf("got %+v, want %s", r, want)
				}
			}
			s.Drain(t.Context())
			if ran := len(gate.Entered) > 0; ran != strings.HasSuffix(c.want, "result") {
				t.Errorf("it ran: %v", ran)
			} else if ran && (<-gate.Entered).Idempotent != (c.log && c.worker) {
				t.Error("the tool was told wrongly whether it may repeat the call")
			}
		})
	}
}

func TestWorkThatItCannotDoIsNotRun(t *testing.T) {
	gate := fleet.NewGate()
	s := newStand(t, setup{}, gate.Run)
	s.must(s.kernel.Conn.Publish(address.Work(""), []byte("not JSON")))
	s.offer(1, func(w *protocol.Work) { w.V++ })
	s.offer(2, func(w *protocol.Work) { w.Tool.Tool = "withdrawn" })
	if failure := s.failure(events.KindUnserved); !failure.NotRun || len(gate.Entered) > 0 {
		t.Errorf("got %+v after %d runs", failure, len(gate.Entered))
	}
}

func TestAResultIsMadeSafeToStore(t *testing.T) {
	results := map[string]string{"the key is [secret]": "the key is hunter2", "not UTF-8": "\xff", "16 MiB": strings.Repeat("x", events.MaxValue+1)}
	s := newStand(t, setup{}, func(_ context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
		return plugin.ToolResult{Content: results[call.Key]}, nil
	})
	for want := range results {
		s.offer(len(want), func(w *protocol.Work) { w.Tool.Key = want })
		if got := s.report().Result; !strings.Contains(got.Content, want) || got.IsError == strings.Contains(want, "secret") {
			t.Errorf("got %.200v, want %q", got, want)
		}
	}
}
