package access_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/test/harness"
)

const observed = `
plugins:
  model: {use: scripted, rules: [{say: done}]}
  audit: {use: jsonl, dir: audit, types: [turn_end]}
agents:
  default: {model: model}
`

// observe runs an observer as a user until the test ends, and counts the turns that it is told of.
func (g guarded) observe(user, name string) *atomic.Int64 {
	var turns atomic.Int64
	observer := worker.Observer(name, []events.Type{events.TypeTurnEnd}, func(_ context.Context, batch []events.Record) error {
		turns.Add(int64(len(batch)))
		return nil
	})
	conn := g.connect(user)
	var running sync.WaitGroup
	running.Go(func() {
		if err := worker.RunOn(g.t.Context(), conn, observer); err != nil {
			g.t.Errorf("%s: %v", name, err)
		}
	})
	g.t.Cleanup(running.Wait)
	return &turns
}

func TestObserversAreFedAndListed(t *testing.T) {
	g := startGuarded(t)
	sites := map[string]*harness.Site{}
	for _, user := range []string{"kernel", "model-worker", "recorder", "operator"} {
		sites[user] = g.site(user)
		sites[user].Write("reel.yaml", observed)
		if user != "operator" {
			sites[user].Serve(user)
		}
	}
	ledger, meter := g.observe("analytics", "ledger"), g.observe("tool-worker", "meter")

	// A second batch is sent only once the first one's acknowledgement has come back.
	for turns := int64(1); turns <= 2; turns++ {
		sites["operator"].Run("run", "hi").Expect(0)
		harness.Eventually(t, "each observer has the turn once", func() bool {
			file := sites["recorder"].Recorded("audit")
			return ledger.Load() == turns && meter.Load() == turns && int64(strings.Count(string(file), "\n")) == turns
		})
	}
	g.site("auditor").AwaitWorkers("ledger", "meter", "audit")
}

func TestOnlyAnObserversOwnAccountHearsItsEvents(t *testing.T) {
	g := startGuarded(t)
	recorder := g.connect("recorder")
	for _, user := range outsiders {
		outside := g.listen(user)
		for name, owner := range map[string]string{"ledger": "analytics", "meter": "tool-worker", "audit": "recorder"} {
			subject := "reel.to.observer." + name + ".events.w1"
			must(t, recorder.Publish(subject, nil))
			must(t, recorder.Flush())
			if got, want := outside.heard(subject), user == owner || user == "recorder"; got != want {
				t.Errorf("%s hears %s: got %v, want %v", user, subject, got, want)
			}
		}
	}
}
