package retention_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

// saver is a model that saves "KEY TEXT" in the user's memory.
func saver(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	if call.Messages[len(call.Messages)-1].Role == events.RoleTool {
		return events.ModelResponse{Text: "done", Finish: events.FinishStop}, nil
	}
	key, text, _ := strings.Cut(call.Messages[0].Content, " ")
	return events.ModelResponse{Finish: events.FinishToolCalls, Calls: []events.Call{{Name: "notes_save", Arguments: `{"key":"` + key + `","text":"` + text + `"}`}}}, nil
}

func TestMemoriesOutliveArchivingButNotErasing(t *testing.T) {
	s, dir := newShop(t), t.TempDir()
	s.Remembering("notes")
	s.Agent.Hooks = nil // recall would copy one session's saves into the next
	s.Process().Model(saver).Recorder(filepath.Join(t.TempDir(), "recorder"))
	workers, _ := s.remembering(dir)
	for _, save := range [][2]string{{"old", "drink tea"}, {"new", "drink coffee"}, {"secret", "pin " + marker}} {
		sent, err := s.Send(s.Context(), save[0], client.Message{Content: save[1], User: "ann"})
		must(t, err)
		s.Wait(save[0], sent.Seq)
	}
	// The older save's stub is now the later one.
	s.archive("secret")
	s.archive("new")
	s.archive("old")
	holds := func(backend plugin.Memory) (texts string) {
		entries, err := backend.Search(s.Context(), []plugin.Owner{{User: "ann"}}, "", 10)
		must(t, err)
		for _, entry := range entries {
			texts += entry.Text + ";"
		}
		return texts
	}
	workers.Stop()
	_, rebuilt := s.remembering(t.TempDir())
	natstest.Eventually(t, "a new memory has the last save of each key", func() bool { return holds(rebuilt) == marker+";coffee;" })
	_, live := s.remembering(dir)
	natstest.Eventually(t, "the first has them", func() bool { return holds(live) == marker+";coffee;" })

	s.erase(protocol.EraseRequest{SessionID: "secret"})
	if holds(live) != "coffee;" || holds(rebuilt) != "coffee;" || holders(t, dir, marker) != nil {
		t.Errorf("the memories hold %q and %q, and the marker is in %v", holds(live), holds(rebuilt), holders(t, dir, marker))
	}
	if s.erase(protocol.EraseRequest{User: "ann"}); holds(live)+holds(rebuilt) != "" || len(files(t, s.folder)) > 0 {
		t.Errorf("the memories hold %q and %q, and the folder %v", holds(live), holds(rebuilt), files(t, s.folder))
	}
}

func TestErasingStopsARunningSession(t *testing.T) {
	s := newShop(t, fleet.Unsafe("slow")).obeying()
	entered, aborted := make(chan bool, 1), make(chan bool, 1)
	s.Process().Recorder(filepath.Join(t.TempDir(), "recorder")).Tool(fleet.Unsafe("slow"), func(ctx context.Context, _ plugin.ToolCall) (plugin.ToolResult, error) {
		entered <- true
		<-ctx.Done()
		aborted <- true
		return plugin.ToolResult{Content: marker}, nil
	})
	s.Ask("a", fleet.Padding)
	s.Snapshot("a")
	message := s.Post("a", "call slow")
	natstest.Receive(t, entered)
	before := s.Records("a")
	s.erase(protocol.EraseRequest{SessionID: "a"})
	natstest.Receive(t, aborted)

	if turn := s.Wait("a", message); turn.Status != events.Erased || snapshot.Fetch(s.Context(), s.Bus, "a").At.Seq != 0 {
		t.Errorf("the turn is %+v, or there is still a snapshot", turn)
	}
	after := s.Records("a")
	if len(after) != 1 || after[0].Seq != uint64(len(before))+1 || events.Verify(append(before, after...)) != nil {
		t.Fatalf("the tombstone does not end the old chain: %s", text(after))
	}
	if got := s.followAll(); text(got) != text(after) {
		t.Errorf("a follower reads %s", text(got))
	}
	_, sendErr := s.Send(s.Context(), "a", client.Message{Content: "again"})
	_, importErr := s.Import(s.Context(), before, after)
	_, cancelErr := s.Do(s.Context(), api.Command{SessionID: "a", Cancel: &events.Cancel{Key: "k"}})
	for _, err := range []error{sendErr, importErr, cancelErr} {
		if err == nil || !strings.Contains(err.Error(), "was erased") {
			t.Errorf("the session took an input, or said %v", err)
		}
	}
}

func TestAnErasureGivesUpOnAMemoryThatStaysBehind(t *testing.T) {
	s := newShop(t).obeying()
	s.Process().Recorder(filepath.Join(t.TempDir(), "recorder"))
	s.Ask("a", marker)
	s.erase(protocol.EraseRequest{SessionID: "a"})
	stuck, err := presence.AnnounceCopy(s.Bus, "memory-worker", false)
	must(t, err)
	defer stuck.Leave()
	s.ErasureWait = time.Nanosecond
	natstest.Eventually(t, "the erasure names it", func() bool { // once its beat is heard
		erasure, err := s.Erase(s.Context(), nil, "test", func(string) {})
		return !erasure.Erased && protocol.Is(err, protocol.CodeUnavailable) && strings.Contains(err.Error(), "but the memory-worker on")
	})
}

func TestAnErasureGivesUpOnARecorderThatStaysBehind(t *testing.T) {
	s := newShop(t).obeying()
	s.Ask("a", marker)
	_, err := s.Bus.Subscribe(api.ListSessions, func(msg *nats.Msg) {
		_ = s.Bus.Publish(msg.Reply, protocol.Refuse(protocol.Errorf(protocol.CodeUnavailable, "rebuilding")))
	})
	must(t, err)
	s.ErasureWait = 50 * time.Millisecond
	if _, err := s.PlanErasure(s.Context(), protocol.EraseRequest{SessionID: "a"}); !strings.Contains(fmt.Sprint(err), "no recorder has listed the sessions after 50ms") {
		t.Errorf("the plan: %v", err)
	}
	_, err = s.Erase(s.Context(), []protocol.Summary{{SessionID: "a"}}, "test", func(string) {})
	if !protocol.Is(err, protocol.CodeUnavailable) || !strings.Contains(err.Error(), "the log is erased, but a recorder") || !s.Check("a").Erased {
		t.Errorf("the erasure: %v", err)
	}
}
