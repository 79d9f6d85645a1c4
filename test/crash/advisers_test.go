package crash

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	modelworker "github.com/reel/reel/services/model-worker"
	toolworker "github.com/reel/reel/services/tool-worker"
	"github.com/reel/reel/test/agents/scenario"
	"github.com/reel/reel/test/fleet"
)

// Each trial loses two kernels at one commit: the first just before it, and the second just after the next that it makes.
func TestStrategiesAndHooksCrashAtEveryBoundary(t *testing.T) {
	for _, s := range scenario.All {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			var commits int
			t.Run("undisturbed", func(t *testing.T) { commits = play(t, &s, 0) })
			for commit := 1; commit <= commits; commit++ {
				t.Run(fmt.Sprintf("commit %d", commit), func(t *testing.T) {
					sample(t)
					t.Parallel()
					play(t, &s, commit)
				})
			}
		})
	}
}

// play runs a scenario with crashes at a commit, or with none given 0, and returns how many commits it took.
func play(t *testing.T, s *scenario.Scenario, commit int) int {
	pace(t)
	f, dir := fleet.New(t), filepath.Join(t.TempDir(), "recorder")
	workers := s.Start(t, broker.Options{URL: nats.DefaultURL, Auth: f.Server.Options()}, modelworker.Name, toolworker.Name)
	defer workers.Stop(t.Context()) // while a kernel is left to take a report that they are still repeating
	f.Machine, f.Resolve = workers.Machine, workers.Client.Resolve

	start := func(at int, fate natstest.Fate) *fleet.Process {
		var count atomic.Int64
		core := f.Process()
		core.Tap(func(subject string, _ []byte) natstest.Fate {
			if strings.HasPrefix(subject, "reel.log.") && count.Add(1) == int64(at) {
				return fate
			}
			return natstest.Pass
		})
		return core.Recorder(dir).Kernel()
	}
	bury := func(core *fleet.Process) {
		natstest.Eventually(t, "the kernel is cut off", func() bool { return !core.Conn.IsConnected() })
		core.Crash()
		core.Stop() // to wait for the recorder's lock, which a real death would free
	}

	first, ctx, done := start(commit, natstest.CutBefore), f.Context(), make(chan error, 1)
	var turn protocol.Turn
	go func() {
		var err error
		for i := 0; i < len(s.Say) && err == nil; i++ {
			message := client.Message{Content: s.Say[i], User: scenario.User, Labels: scenario.Labels}
			turn, err = f.Await(ctx, id, func() (api.Outcome, error) { return f.Send(ctx, id, message) })
		}
		done <- err
	}()
	if commit > 0 {
		bury(first)
		bury(start(1, natstest.CutAfter))
		start(0, natstest.Pass)
	}
	if err := natstest.Receive(t, done); err != nil {
		t.Fatal(err)
	}
	f.Check(id)
	records := f.Records(id)
	if err := s.Check(turn, records); err != nil {
		t.Error(err)
	}
	return len(slices.DeleteFunc(records, func(r events.Record) bool { return r.More }))
}
