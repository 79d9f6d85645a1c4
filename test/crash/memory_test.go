package crash

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/embedding/embeddingtest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/memory"
	"github.com/reel/reel/test/fleet"
)

// memoryCommits is how many a turn of rememberer takes: the message, the recall, three responses, the save and two results.
const memoryCommits = 8

// rememberer saves the user's message under its first word, and answers with the turn's recall and a search.
func rememberer(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	text, last := call.Messages[0].Content, call.Messages[len(call.Messages)-1]
	next := events.Call{Name: "notes_save", Arguments: fmt.Sprintf(`{"key":%q,"text":%q}`, strings.Fields(text)[0], text)}
	switch last.Tool {
	case "notes_save":
		next = events.Call{Name: "notes_search", Arguments: `{"query":"tea"}`}
	case "notes_search":
		return events.ModelResponse{Text: call.Messages[1].Content + "\x1e" + last.Content, Finish: events.FinishStop}, nil
	}
	return events.ModelResponse{Calls: []events.Call{next}, Finish: events.FinishToolCalls}, nil
}

// Each back end meets every boundary, and the faults take turns.
func TestMemoryCrashesAtEveryBoundary(t *testing.T) {
	for i, factory := range []plugin.Factory{memory.InMemory(), memory.File(), memory.Vector()} {
		for commit := 0; commit <= memoryCommits; commit++ { // 0 is no crash, and checks the count
			fault := faults[(commit+2*i)%len(faults)]
			t.Run(fmt.Sprintf("%s: %s commit %d", factory.Manifest.Name, fault.name, commit), func(t *testing.T) {
				sample(t)
				t.Parallel()
				pace(t)
				crashMemory(t, factory, fault, commit)
			})
		}
	}
}

func crashMemory(t *testing.T, factory plugin.Factory, fault fault, commit int) {
	env := plugin.Env{Name: "notes", Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler), Emit: channel.Emit}
	settings := map[string]string{
		"file": `{"dir":"kept"}`, "vector": fmt.Sprintf(`{"model":"m","base_url":%q}`, embeddingtest.Start(t, "tea").URL),
	}[factory.Manifest.Name]
	f := fleet.New(t)
	f.Remembering(env.Name)
	startWorkers := func() *fleet.Process {
		backend, err := factory.New(env, []byte(settings))
		if err != nil {
			t.Fatal(err)
		}
		return f.Process().Model(rememberer).Memory(env.Name, backend.(plugin.Memory))
	}
	send := func(session, text string) api.Outcome {
		sent, err := f.Send(f.Context(), session, client.Message{Content: text, User: "ann"})
		if err != nil {
			t.Error(err)
		}
		return sent
	}
	core, workers := f.Process().Kernel(), startWorkers()
	f.Wait("before", send("before", "green tea").Seq)

	var count atomic.Int64
	struck, acknowledged := make(chan bool, 1), make(chan api.Outcome, 1)
	core.Tap(func(subject string, _ []byte) natstest.Fate {
		if !strings.HasPrefix(subject, "reel.log.") || count.Add(1) != int64(commit) {
			return natstest.Pass
		}
		if fault.workers {
			workers.Cut()
		}
		struck <- true
		return fault.commit
	})
	go func() { acknowledged <- send(id, "black tea") }()
	if commit > 0 && natstest.Receive(t, struck) {
		if fault.workers && !fault.comeBack {
			workers.Crash()
		}
		if fault.commit != natstest.Pass {
			natstest.Eventually(t, "the kernel is cut off", func() bool { return !core.Conn.IsConnected() })
			core.Crash()
			f.Process().Kernel()
		}
		if fault.workers {
			startWorkers()
		}
	}
	recalled, found, _ := strings.Cut(f.Wait(id, natstest.Receive(t, acknowledged).Seq).Reply, "\x1e")
	if !strings.Contains(recalled, "green tea") || strings.Count(found, "green tea") != 1 || strings.Count(found, "black tea") != 1 {
		t.Errorf("the turn recalled %q, and found %q", recalled, found)
	}
	if commit == 0 && count.Load() != memoryCommits {
		t.Errorf("the turn takes %d commits, and crashes are aimed at %d", count.Load(), memoryCommits)
	}
	if fault.comeBack {
		workers.Mend()
	}
	if recalled, _, _ = strings.Cut(f.Wait("after", send("after", "more tea").Seq).Reply, "\x1e"); strings.Count(recalled, "black tea") != 1 {
		t.Errorf("a later session recalled %q", recalled)
	}
	f.Check(id)
}
