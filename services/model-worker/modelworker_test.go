package modelworker_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/test/fleet"
)

func TestMain(m *testing.M) { natstest.Main(m) }

// witness is a model that keeps every context that it is sent, and uses its memo as an adapter would.
type witness struct {
	t *testing.T
	// fetches counts the workers' requests for context, and encoded the messages that were not in a memo.
	fetches, encoded atomic.Int32

	mu   sync.Mutex
	seen map[int]events.Context // by number of messages
}

func start(t *testing.T) (*fleet.Fleet, *witness) {
	t.Parallel()
	f := fleet.New(t, fleet.Idempotent("lookup"))
	f.Process().Kernel().Tool(fleet.Idempotent("lookup"), fleet.OK)
	return f, &witness{t: t, seen: map[int]events.Context{}}
}

func (w *witness) serve(f *fleet.Fleet) *fleet.Process {
	p := f.Process()
	p.Tap(func(_ string, body []byte) natstest.Fate {
		if strings.Contains(string(body), `"fetch":`) {
			w.fetches.Add(1)
		}
		return natstest.Pass
	})
	return p.Model(func(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
		now := events.Context{System: call.System, Tools: call.Tools, Messages: slices.Clone(call.Messages)}
		before, _ := call.Memo.Value.(events.Context)
		if n := len(before.Messages); n > 0 && (n > len(now.Messages) || !reflect.DeepEqual(before, events.Context{System: now.System, Tools: now.Tools, Messages: now.Messages[:n]})) {
			w.t.Errorf("the memo of %d messages is not a prefix of this context of %d", n, len(now.Messages))
		}
		call.Memo.Value = now
		w.encoded.Add(int32(len(now.Messages) - len(before.Messages)))
		w.mu.Lock()
		defer w.mu.Unlock()
		w.seen[len(now.Messages)] = now
		return fleet.Obedient(ctx, call)
	})
}

// check compares what the model saw with what the log says that it saw.
func (w *witness) check(f *fleet.Fleet) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	var state session.State
	for _, r := range f.Records("s") {
		if err := state.Apply(&r.Event); err != nil {
			w.t.Fatal(err)
		}
		if request, ok := r.Payload.(*events.ModelRequest); ok && !reflect.DeepEqual(w.seen[request.Messages], state.Context()) {
			w.t.Errorf("at seq %d the model saw\n%.100v\nwant\n%.100v", r.Seq, w.seen[request.Messages], state.Context())
		}
	}
}

func TestOneWorkerGetsEachMessageOnce(t *testing.T) {
	f, w := start(t)
	w.serve(f)
	for range 5 {
		f.Ask("s", "call lookup lookup")
	}
	w.check(f)
	if sent := len(f.Check("s").History.Messages) - 1; w.fetches.Load() != 0 || int(w.encoded.Load()) != sent {
		t.Errorf("it fetched %d times and encoded %d messages, want 0 and %d", w.fetches.Load(), w.encoded.Load(), sent)
	}
}

func TestANewWorkerFetchesWhatItMissedInPages(t *testing.T) {
	f, w := start(t)
	first := w.serve(f)
	for _, letter := range []string{"a", "b", "c"} {
		f.Ask("s", strings.Repeat(letter, 3<<19))
	}
	first.Stop()
	w.serve(f)
	w.fetches.Store(0)
	f.Ask("s", "call lookup")
	if w.check(f); w.fetches.Load() < 2 {
		t.Errorf("it fetched %d times", w.fetches.Load())
	}
}

func TestWorkersThatShareASessionEachSeeAllOfIt(t *testing.T) {
	f, w := start(t)
	for range 3 {
		w.serve(f)
	}
	for i := range 24 {
		f.Agent.System = fmt.Sprint("Prompt ", i/4%2) // so that a worker also comes back to a definition that it knew
		f.Ask("s", "call lookup")
	}
	if w.check(f); w.fetches.Load() == 0 {
		t.Error("no worker ever missed a step, so nothing was tested")
	}
}

func TestAChangedDefinitionReachesTheModel(t *testing.T) {
	f, w := start(t)
	w.serve(f)
	for _, change := range []func(){
		func() {},
		func() { f.Agent.System = "Be brief." },
		func() { f.Agent.Tools[0].Description = "Finds an order." },
		func() { f.Agent.MaxSteps++ },
		func() { f.Agent.Tools = nil },
	} {
		change()
		f.Ask("s", "call lookup")
	}
	w.check(f)
}

func TestAResponseThatCannotBeUsedFailsTheTurnAndNotTheSession(t *testing.T) {
	f, _ := start(t)
	f.Process().Model(func(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
		switch call.Messages[len(call.Messages)-1].Content {
		case "cannot be stored":
			return events.ModelResponse{Text: "\xff"}, nil
		case "panicked":
			panic("oops")
		case "bad key":
			return events.ModelResponse{Request: events.Sent{SHA256: "sent"}}, &events.Failure{Kind: events.KindAuth, Message: "bad key"}
		}
		return fleet.Obedient(ctx, call)
	})
	for _, want := range []string{"bad key", "cannot be stored", "panicked"} {
		if turn := f.Ask("s", want); turn.Status != events.Failed || !strings.Contains(turn.Error, want) {
			t.Errorf("got %+v, want %q", turn, want)
		}
	}
	if failed := f.Find("s", events.TypeAttemptFailed)[0].Payload.(*events.AttemptFailed); failed.Request.SHA256 != "sent" {
		t.Errorf("the failed attempt does not say what was sent: %+v", failed)
	}
	if turn := f.Ask("s", "hello"); turn.Reply != "done" {
		t.Errorf("got %+v", turn)
	}
	f.Check("s")
}
