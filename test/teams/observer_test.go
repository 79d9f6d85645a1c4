package teams_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/test/harness"
)

var everything, turnEnds = []events.Type{"*"}, []events.Type{events.TypeTurnEnd}

// witness remembers what it observes.
type witness struct {
	mu   sync.Mutex
	seen []events.Record
}

func (w *witness) observe(_ context.Context, batch []events.Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, batch...)
	return nil
}

// await returns all that it has seen, once that is so many events or more.
func (w *witness) await(t *testing.T, count int) (seen []events.Record) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("the observer has %d events", count), func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		seen = slices.Clone(w.seen)
		return len(seen) >= count
	})
	return seen
}

// expect waits for one event of each of these sessions, in this order.
func (w *witness) expect(t *testing.T, sessions ...string) {
	t.Helper()
	var got []string
	for _, record := range w.await(t, len(sessions)) {
		got = append(got, record.SessionID)
	}
	if !slices.Equal(got, sessions) {
		t.Fatalf("the observer saw %q, want %q", got, sessions)
	}
}

func TestALateObserverGetsEverySessionWholeAndInOrder(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	api := f.Serve().API
	sessions := []string{"a", "b", "c"}
	round := func(text string) {
		for _, session := range sessions {
			api.Send(session, text)
		}
		for _, session := range sessions {
			api.Await(session)
		}
	}
	round("before")
	api.Ask("a", strings.Repeat("large<é>", 200_000))
	var w witness
	f.host(worker.Observer("all", everything, w.observe))
	round("after")

	total, logs := 0, map[string][]events.Record{}
	for _, session := range sessions {
		logs[session] = api.Events(session)
		total += len(logs[session])
	}
	seen := map[string][]events.Record{}
	for _, record := range w.await(t, total) {
		seen[record.SessionID] = append(seen[record.SessionID], record)
	}
	for session, want := range logs {
		if !slices.EqualFunc(seen[session], want, func(a, b events.Record) bool { return bytes.Equal(a.Line, b.Line) }) {
			t.Errorf("session %s: the observer's %d lines are not the log's %d", session, len(seen[session]), len(want))
		}
	}
}

func TestSinceStartsOnlyANewObserver(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	api := f.Serve().API
	api.Ask("old", "hello")
	api.Ask("resumed", "hello")
	since := time.Now()
	api.Ask("resumed", "hello again")

	var earlier, w witness
	f.host(worker.Observer("earlier", turnEnds, earlier.observe, worker.Since(since)))
	earlier.expect(t, "resumed")
	stop := f.host(worker.Observer("o", turnEnds, w.observe, worker.Since(time.Now())))
	api.Ask("new", "hello")
	w.expect(t, "new")
	stop()
	api.Ask("meanwhile", "hello")
	f.host(worker.Observer("o", turnEnds, w.observe, worker.Since(time.Now())))
	w.expect(t, "new", "meanwhile")
}

func TestWhatWasNotAcknowledgedComesAgainFromTheNextRecorder(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	api := f.Serve("kernel", "model-worker", "gateway").API
	first := f.Serve("recorder", "--data", "first")
	var w witness
	gate := harness.NewGate(t)
	defer gate.Open()
	f.host(worker.Observer("o", turnEnds, func(ctx context.Context, batch []events.Record) error {
		if batch[0].SessionID == "held" {
			gate.Pass(ctx)
		}
		return w.observe(ctx, batch)
	}))
	api.Ask("acknowledged", "hello")
	w.expect(t, "acknowledged")
	f.Serve("recorder", "--data", "second")
	api.Ask("held", "hello")
	gate.Await(1)
	first.Kill()
	gate.Open()
	api.Ask("later", "hello")
	w.expect(t, "acknowledged", "held", "held", "later")
}

func TestAnObserverThatFailsMissesNothingAndHoldsUpNobody(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	api := f.Serve().API
	var healthy, mended witness
	var tries atomic.Int64
	gate := harness.NewGate(t)
	defer gate.Open()
	f.host(
		worker.Observer("healthy", turnEnds, healthy.observe),
		worker.Observer("slow", turnEnds, func(ctx context.Context, _ []events.Record) error {
			gate.Pass(ctx)
			return nil
		}),
		worker.Observer("unwell", turnEnds, func(ctx context.Context, batch []events.Record) error {
			switch tries.Add(1) {
			case 1:
				return errors.New("the database is down")
			case 2:
				panic("a bug")
			case 3:
				<-ctx.Done()
				return ctx.Err()
			case 4:
				gate.Pass(context.Background()) // it ignores its deadline
				return nil
			}
			return mended.observe(ctx, batch)
		}, worker.Timeout(50*time.Millisecond)),
	)
	api.Ask("a", "hello")
	gate.Await(1)
	api.Ask("b", "hello")
	healthy.expect(t, "a", "b")
	mended.expect(t, "a", "b")
}

func TestDamageIsReportedAndTheRestIsDelivered(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	server := f.Serve()
	for _, session := range []string{"a", "lost", "b"} {
		server.Ask(session, "hello")
	}
	js, err := jetstream.New(f.connect())
	must(t, err)
	stream, err := js.Stream(t.Context(), sessionlog.Stream)
	must(t, err)
	last, err := stream.GetLastMsgForSubject(t.Context(), sessionlog.Subject("lost"))
	must(t, err)
	must(t, stream.DeleteMsg(t.Context(), last.Sequence))
	_, err = js.Publish(t.Context(), sessionlog.Subject("garbled"), []byte("garbage\n"))
	must(t, err)
	server.Ask("c", "hello")

	var w witness
	f.host(worker.Observer("o", turnEnds, w.observe))
	w.expect(t, "a", "b", "c")
	server.AwaitLog(fmt.Sprintf("commits %d to %[1]d of the stream are missing", last.Sequence), 1)
	server.AwaitLog("in session garbled, cannot be verified", 1)
}

func TestTheJSONLObserver(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	model := harness.NewProvider(t, harness.Obey)
	configure := func(settings string) {
		site.Write("reel.yaml", strings.Replace(harness.Config(model), "agents:", "  audit: {use: jsonl, "+settings+"}\nagents:", 1))
	}
	for settings, want := range map[string]string{
		"dir: a, types: [turn_ned]": `did you mean "turn_end"`,
		"dir: a, since: yesterday":  `"yesterday" is not now`,
	} {
		configure(settings)
		if got := site.Run("serve", "recorder", "--listen", "127.0.0.1:0").Expect(2).Stderr; !strings.Contains(got, want) || !strings.Contains(got, "reel.yaml:3") {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}

	configure("dir: out, types: [user_message]")
	site.Run("run", "before").Expect(0)
	if _, err := os.Stat(site.Path("out")); err == nil {
		t.Error("a passing command hosted the observer")
	}
	expect := func(want ...string) {
		t.Helper()
		var text []byte
		harness.Eventually(t, "the file has the messages", func() bool {
			text = site.Recorded("out")
			return bytes.Count(text, []byte("\n")) >= len(want)
		})
		got := harness.ParseLog(t, text)
		if !slices.EqualFunc(got, want, func(r events.Record, content string) bool {
			return r.Type() == events.TypeUserMessage && r.Payload.(*events.UserMessage).Content == content
		}) {
			t.Fatalf("want %q, got:\n%s", want, text)
		}
	}
	recorder := site.Serve("recorder")
	expect("before")
	recorder.Stop()
	site.Serve().Ask("s", "after")
	expect("before", "after")
}
