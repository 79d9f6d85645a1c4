//go:build unix

package chaos

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	inprocess "github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/harness"
)

func TestOverloadIsRefusedWithRetryAfter(t *testing.T) {
	site, gate := harness.NewSite(t), harness.NewGate(t)
	site.Configure(harness.NewProvider(t, harness.Obey), harness.NewTool(t, "slow", gate.Then("done")))
	server := site.Serve("--max-running", "2")
	server.Send("s1", "call slow {}")
	server.Send("s2", "call slow {}")
	gate.Await(2)

	refused := server.Post("/v1/sessions/s3/messages", harness.Content("hello")).Expect(http.StatusTooManyRequests)
	if refused.Header.Get("Retry-After") == "" {
		t.Errorf("no Retry-After in %v", refused.Header)
	}
	server.Get("/v1/sessions/s3").Expect(http.StatusNotFound)

	gate.Open()
	server.Await("s1")
	server.Await("s2")
	if turn := server.Ask("s3", "hello"); turn.Status != events.Completed {
		t.Errorf("once there was room, got %+v", turn)
	}
}

func TestABusySessionStarvesNoOther(t *testing.T) {
	const calls = 20
	site, gate := harness.NewSite(t), harness.NewGate(t)
	tool := harness.NewTool(t, "slow", gate.Then("done"))
	site.Configure(harness.NewProvider(t, harness.Obey), harness.With(tool, "concurrency: 1, timeout: 2m"))
	server := site.Serve()
	awaitQueued := func(want int) {
		harness.Eventually(t, "the calls are queued", func() bool { return gauge(&server.API, `reel_queue_depth{kind="tool",plugin="slow"}`) == want })
	}
	server.Send("busy", strings.Repeat("call slow {}\n", calls))
	gate.Await(1)
	awaitQueued(calls - 1)
	server.Send("quiet", `call slow {"for":"quiet"}`)
	awaitQueued(calls)

	gate.Open()
	server.Await("quiet")
	// One call was running and one had its place in line.
	if ahead := slices.IndexFunc(tool.Arrivals(), func(call harness.Arrival) bool { return bytes.Contains(call.Body, []byte("quiet")) }); ahead < 0 || ahead > 2 {
		t.Errorf("the quiet session waited for %d of the busy one's calls", ahead)
	}
}

func TestATakeoverReadsNoFinishedSession(t *testing.T) {
	f := inprocess.New(t)
	recorder, first, model := f.Process().Recorder(t.TempDir()+"/recorder"), f.Process().Kernel(), f.Process().Model(inprocess.Obedient)
	for i := range 20 {
		f.Ask(fmt.Sprint("finished-", i), "hello")
	}
	finished, err := f.Log.End(f.Context())
	must(t, err)
	model.Stop()
	f.Post("running", "hello")
	_, err = f.Page(f.Context(), api.ListRequest{}) // which waits for the recorder
	must(t, err)
	first.Crash()

	// A recorder that misses a request is no reason to read the whole log.
	var asked atomic.Int64
	recorder.Tap(func(_ string, body []byte) natstest.Fate {
		if bytes.Contains(bytes.ToLower(body), []byte(`"checkpoint"`)) && asked.Add(1) == 1 {
			return natstest.Drop
		}
		return natstest.Pass
	})
	second, old := f.Process(), func(sequence uint64) bool { return sequence != 0 && sequence <= finished }
	second.Tap(func(subject string, body []byte) natstest.Fate {
		var read struct {
			Seq     uint64 `json:"seq"`
			Subject string `json:"last_by_subj"`
			Scan    struct {
				From uint64 `json:"opt_start_seq"`
			} `json:"config"`
		}
		if strings.HasPrefix(subject, "$JS.API.") && json.Unmarshal(body, &read) == nil &&
			(old(read.Seq) || old(read.Scan.From) || strings.Contains(read.Subject, "finished")) {
			t.Errorf("the kernel read a finished session: %s %s", subject, body)
		}
		return natstest.Pass
	})
	second.Kernel().Model(inprocess.Obedient)
	natstest.Eventually(t, "the running session is finished, unasked", func() bool { return len(f.Find("running", events.TypeTurnEnd)) == 1 })
}
