package kernel_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/kernel"
	"github.com/reel/reel/test/fleet"
)

// splitBrain starts two kernels that hear only their own beats, so that both work on every partition.
// A kernel's first commit to one of the sessions is held back until the other has decided on its own,
// so the sessions must be started one at a time.
func splitBrain(t *testing.T, f *fleet.Fleet, sessions []string) {
	meetings := map[string]chan struct{}{}
	for _, id := range sessions {
		meetings[sessionlog.Subject(id)] = make(chan struct{})
	}
	for range 2 {
		p, ahead := f.Process(), maps.Clone(meetings)
		p.Isolate("reel.service.", "reel.probe.")
		p.Tap(func(subject string, _ []byte) natstest.Fate {
			if meeting := ahead[subject]; meeting != nil {
				delete(ahead, subject)
				select {
				case meeting <- struct{}{}:
				case <-meeting:
				case <-time.After(natstest.Patience):
					t.Errorf("only one kernel wrote to %s", subject)
				}
			}
			return natstest.Pass
		})
		wantCode(t, "subscribing", p.Kernel().Conn.Flush(), "")
	}
}

func TestTwoKernelsThatBothOwnASessionCannotForkIt(t *testing.T) {
	t.Parallel()
	f, gate := fleet.New(t, lookup, refund), fleet.NewGate()
	gate.Open()
	roster, err := presence.Watch(f.Bus, nil)
	wantCode(t, "watching", err, "")
	defer roster.Close()
	const messages = 5
	sessions := []string{"a", "b", "c", "d"}
	splitBrain(t, f, sessions)
	for _, id := range sessions {
		f.Post(id, "call refund lookup")
	}
	if heard := roster.Services(kernel.Name); len(heard) > 0 {
		t.Fatalf("the kernels can be heard, so they share the partitions: %+v", heard)
	}

	for range 2 {
		f.Process().Model(fleet.Obedient).Tool(lookup, fleet.OK).Tool(refund, gate.Run)
	}
	var senders sync.WaitGroup
	for _, id := range slices.Repeat(sessions, messages-1) {
		senders.Go(func() {
			_, err := f.Send(f.Context(), id, client.Message{Content: "call refund lookup"})
			wantCode(t, "a message", err, "")
		})
	}
	senders.Wait()
	for _, id := range sessions {
		natstest.Eventually(t, "every turn has ended", func() bool { return len(f.Find(id, events.TypeTurnEnd)) >= messages })
		if state := f.Check(id); len(state.Ended) != messages || state.Turn != nil {
			t.Errorf("%s has %d turns, want %d", id, len(state.Ended), messages)
		}
	}
	runs, keys := len(gate.Entered), map[string]bool{}
	for range runs {
		keys[(<-gate.Entered).Key] = true
	}
	if want := len(sessions) * messages; runs != want || len(keys) != runs {
		t.Errorf("the unsafe tool ran %d times with %d keys, want %d", runs, len(keys), want)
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
