package retention_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/test/fleet"
)

func TestAModelWorkerLetsGoOfAnErasedSession(t *testing.T) {
	s := newShop(t)
	memos := make(chan weak.Pointer[string], 1)
	s.Process().Model(func(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
		memo := new(call.Messages[0].Content)
		call.Memo.Value = memo
		if memos <- weak.Make(memo); *memo == "running" {
			<-ctx.Done()
		}
		return fleet.Obedient(ctx, call)
	})
	s.Ask("kept", "kept")
	kept := natstest.Receive(t, memos)
	for _, id := range []string{"resting", "running"} {
		message := s.Post(id, id)
		memo := natstest.Receive(t, memos)
		if id == "resting" {
			s.Wait(id, message)
		}
		natstest.Eventually(t, "the session is erased", func() bool {
			outcome, err := s.Do(s.Context(), api.Command{SessionID: id, Erase: &api.EraseOrder{}})
			return err == nil && !outcome.Pending
		})
		natstest.Eventually(t, "the context of the "+id+" session is dropped", func() bool {
			runtime.GC()
			return memo.Value() == nil
		})
	}
	if kept.Value() == nil {
		t.Error("another session's context was dropped")
	}
}

// A kernel hears nothing of erasures in the partitions that it has lost.
func TestAKernelLetsGoOfTheSessionsThatItLoses(t *testing.T) {
	s := newShop(t).obeying()
	const sessions = 24 // so that another kernel all but surely gets one
	each := func(do func(id string)) {
		for i := range sessions {
			do(fmt.Sprint("s", i))
		}
	}
	look := func(id string) {
		_, err := s.Turn(s.Context(), id, 0)
		must(t, err)
	}
	each(func(id string) { s.Ask(id, "hello") })
	var loads atomic.Int64
	s.core.Tap(func(subject string, _ []byte) natstest.Fate {
		if strings.HasSuffix(subject, ".snapshot") {
			loads.Add(1)
		}
		return natstest.Pass
	})
	natstest.Eventually(t, "it has to load a session again", func() bool {
		other := s.kernel()
		each(look)
		other.Stop()
		each(look)
		return loads.Load() > 0
	})
}
