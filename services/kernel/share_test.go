package kernel_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

// splitBrain starts two kernels that hear only their own beats, so that both work on every partition.
// It returns a count of those that have tried to write.
func splitBrain(f *fleet.Fleet) func() int {
	var wrote [2]atomic.Int32
	for i := range wrote {
		p := f.Process()
		p.Isolate("reel.service", "reel.probe.kernel")
		p.Tap(func(subject string, _ []byte) natstest.Fate {
			if strings.HasPrefix(subject, "reel.log.") {
				wrote[i].Store(1)
			}
			return natstest.Pass
		})
		p.Kernel()
	}
	return func() int { return int(wrote[0].Load() + wrote[1].Load()) }
}

func TestTwoKernelsThatBothOwnASessionCannotForkIt(t *testing.T) {
	t.Parallel()
	f, gate := fleet.New(t, lookup, refund), fleet.NewGate()
	gate.Open()
	writers := splitBrain(f)
	for range 2 {
		f.Process().Model(fleet.Obedient).Tool(lookup, fleet.OK).Tool(refund, gate.Run)
	}
	const sessions, messages = 4, 5
	var senders sync.WaitGroup
	for i := range sessions * messages {
		senders.Go(func() {
			_, err := f.Send(f.Context(), fmt.Sprint("s", i%sessions), client.Message{Content: "call refund lookup"})
			wantCode(t, "a message", err, "")
		})
	}
	senders.Wait()
	for i := range sessions {
		id := fmt.Sprint("s", i)
		natstest.Eventually(t, "every turn has ended", func() bool { return len(f.Find(id, events.TypeTurnEnd)) >= messages })
		if state := f.Check(id); len(state.Ended) != messages || state.Turn != nil {
			t.Errorf("%s has %d turns, want %d", id, len(state.Ended), messages)
		}
	}
	runs, keys := len(gate.Entered), map[string]bool{}
	for range runs {
		keys[(<-gate.Entered).Key] = true
	}
	if runs != sessions*messages || len(keys) != runs {
		t.Errorf("the unsafe tool ran %d times with %d keys, want %d", runs, len(keys), sessions*messages)
	}
	if writers() != 2 {
		t.Error("only one kernel tried to write, so nothing was tested")
	}
}

func TestAKernelThatLeavesHandsItsSessionsOver(t *testing.T) {
	t.Parallel()
	f, gate := fleet.New(t, refund), fleet.NewGate()
	first := f.Process().Kernel()
	f.Process().Model(fleet.Obedient).Tool(refund, gate.Run)
	const sessions = 20
	for i := range sessions {
		f.Post(fmt.Sprint("s", i), "call refund")
		natstest.Receive(t, gate.Entered)
	}
	f.Process().Kernel()
	first.Stop()
	gate.Open()
	for i := range sessions {
		if turn := f.Wait(fmt.Sprint("s", i), 0); turn.Status != events.Completed || len(turn.Unknown)+len(gate.Entered) > 0 {
			t.Errorf("got %+v, and %d more runs", turn, len(gate.Entered))
		}
	}
}

// These tests only read the log, since any command would make the kernel load the session.
func awaitEnd(t *testing.T, f *fleet.Fleet, id string) {
	t.Helper()
	natstest.Eventually(t, id+" ends", func() bool { return len(f.Find(id, events.TypeTurnEnd)) > 0 })
	f.Check(id)
}

func TestANewKernelAdoptsRunningSessionsUnasked(t *testing.T) {
	t.Parallel()
	for _, recorder := range []string{"no recorder", "a recorder", "a recorder that is behind"} {
		t.Run(recorder, func(t *testing.T) {
			t.Parallel()
			f := fleet.New(t)
			dead := f.Process().Kernel()
			f.Post("early", "hello")
			if recorder != "no recorder" {
				p := f.Process().Recorder(filepath.Join(t.TempDir(), "recorder"))
				if list, err := f.Page(f.Context(), api.ListRequest{}); err != nil || len(list.Sessions) != 1 {
					t.Fatalf("got %+v, %v", list, err)
				}
				p.Tap(func(subject string, _ []byte) natstest.Fate {
					if recorder != "a recorder" && strings.HasPrefix(subject, "$JS.") {
						return natstest.Drop
					}
					return natstest.Pass
				})
			}
			f.Post("late", "hello")
			dead.Crash()
			f.Process().Kernel().Model(fleet.Obedient)
			awaitEnd(t, f, "early")
			awaitEnd(t, f, "late")
		})
	}
}

// A stale kernel can commit to an idle session, and die before it dispatches.
func TestAKernelAdoptsACommitThatItDidNotWrite(t *testing.T) {
	t.Parallel()
	f := fleet.New(t)
	f.Process().Kernel().Model(fleet.Obedient)
	wantStatus(t, f.Ask("s", "hello"), events.Completed)

	var at sessionlog.Position
	_, err := f.Log.Read(f.Context(), "s", &at)
	wantCode(t, "reading", err, "")
	batch, err := f.Machine.Decide(f.Check("s"), events.Event{SessionID: "s", Payload: &events.UserMessage{Content: "again", Key: "k"}})
	wantCode(t, "deciding", err, "")
	_, err = f.Log.Append(f.Context(), at, sessionlog.Standing{Status: events.Running}, batch)
	wantCode(t, "committing", err, "")
	natstest.Eventually(t, "the second turn ends", func() bool { return len(f.Find("s", events.TypeTurnEnd)) == 2 })
}

func TestADamagedSessionIsRefusedAndOthersGoOn(t *testing.T) {
	t.Parallel()
	f := fleet.New(t)
	f.Process().Kernel().Model(fleet.Obedient)
	_, err := f.Log.Append(f.Context(), sessionlog.Position{}, sessionlog.Standing{Status: events.Running}, []events.Event{{SessionID: "bad", Seq: 1, Payload: &events.Note{}}})
	wantCode(t, "committing", err, "")
	wantCode(t, "a message for it", send(f, "bad", client.Message{}), protocol.CodeCorrupt)
	wantStatus(t, f.Ask("good", "hello"), events.Completed)
}
