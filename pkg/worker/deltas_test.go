package worker_test

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

func TestBusyStreamsEachArriveWholeAndInOrderBeforeTheirReports(t *testing.T) {
	t.Parallel()
	const sessions, tokens = 20, 300
	var want strings.Builder
	for i := range tokens {
		fmt.Fprint(&want, i, " ")
	}
	f := fleet.New(t)
	watcher := f.Process().Kernel()
	heard, err := watcher.Conn.SubscribeSync("reel.from.model.>")
	if err != nil || watcher.Conn.Flush() != nil {
		t.Fatal("cannot listen: ", err)
	}
	f.Process().Model(func(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
		call.Emit(plugin.Delta{Reasoning: "hm"})
		for token := range strings.SplitAfterSeq(strings.TrimSpace(want.String()), " ") {
			call.Emit(plugin.Delta{Text: token})
		}
		return events.ModelResponse{Text: "done", Finish: events.FinishStop}, nil
	})
	for i := range sessions {
		f.Post(fmt.Sprint("s", i), "hello")
	}

	shown, next, reported := map[string]string{}, map[string]int{}, map[string]bool{}
	for len(reported) < sessions {
		msg, err := heard.NextMsg(natstest.Patience)
		var delta protocol.Delta
		if err != nil || json.Unmarshal(msg.Data, &delta) != nil {
			t.Fatal("cannot read the next message: ", err)
		}
		switch id := delta.SessionID; {
		case id == "" || reported[id]: // a beat, or a repeat
		case !strings.Contains(msg.Subject, ".delta."):
			if reported[id] = true; shown[id] != "[hm]"+strings.TrimSpace(want.String()) {
				t.Errorf("before its report, %s showed %q", id, shown[id])
			}
		case delta.Index != next[id]:
			t.Fatalf("%s has delta %d in place of %d", id, delta.Index, next[id])
		case delta.Reasoning != "":
			shown[id], next[id] = shown[id]+"["+delta.Reasoning+"]", next[id]+1
		default:
			shown[id], next[id] = shown[id]+delta.Text, next[id]+1
		}
	}
}
