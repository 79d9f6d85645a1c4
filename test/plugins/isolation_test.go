package plugins

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// awaitWorker waits until "reel workers" shows the state, and returns the worker's problem.
func awaitWorker(t *testing.T, site *harness.Site, name, state string) (problem string) {
	t.Helper()
	harness.Eventually(t, name+" is "+state, func() bool {
		var workers []struct {
			Name    string `json:"name"`
			State   string `json:"state"`
			Problem string `json:"problem"`
		}
		site.Run("workers", "--json").Expect(0).Decode(&workers)
		for _, w := range workers {
			if w.Name == name && w.State == state {
				problem = w.Problem
				return true
			}
		}
		return false
	})
	return problem
}

func TestABrokenPluginIsSetAsideAndHarmsNoOther(t *testing.T) {
	for fault, want := range map[string]string{"panic": "panicked: out of cheese", "hang": "no answer within 500ms", "fail": "it is broken"} {
		t.Run(fault, func(t *testing.T) {
			site, bad := newSite(t), harness.Entry{Name: "bad", Settings: "use: puppet, idempotent: true, retries: 0"}
			if fault == "hang" {
				bad = harness.With(bad, "timeout: 500ms")
			}
			site.Configure(harness.NewProvider(t, harness.Obey), bad, harness.Entry{Name: "good", Settings: "use: puppet"})
			server := site.Serve()
			order := fmt.Sprintf("call bad {\"then\":%q}\n", fault)
			turn := server.Ask("first", strings.Repeat(order, 5))
			expect(t, "status", turn.Status, events.Completed)
			expect(t, "failed calls", strings.Count(turn.Reply, want), 5)

			// The pauses are short, so keep it failing until one is seen.
			stop, stopped := make(chan struct{}), make(chan struct{})
			go func() {
				defer close(stopped)
				for {
					select {
					case <-stop:
						return
					default:
						_, _ = server.TryAsk(t.Context(), "again", order)
					}
				}
			}()
			expectIn(t, awaitWorker(t, site, "bad", "unavailable"), want)
			expect(t, "another session", server.Ask("other", "call good {}").Reply, "good")
			server.AwaitLog("pause=500ms", 1)
			close(stop)
			<-stopped

			harness.Eventually(t, "it serves again", func() bool { return server.Ask("later", "call bad {}").Reply == "bad" })
			site.Audit()
			server.Stop()
		})
	}
}

func TestAPluginThatFailsToStartIsRetried(t *testing.T) {
	site := newSite(t)
	site.Write("reel.yaml", fmt.Sprintf(`
plugins:
  model: {%s}
  late: {use: puppet, needs: database}
  good: {use: puppet}
agents:
  default: {model: model, tools: [good]}
  needy: {model: model, tools: [late]}
`, harness.NewProvider(t, harness.Obey).Entry().Settings))
	server := site.Serve()
	server.AwaitLog("retry_in=2s", 1)
	expect(t, "another agent", server.Ask("other", "call good {}").Reply, "good")
	ask := func() harness.Response {
		return server.Post("/v1/sessions/s/messages?wait=true", `{"agent":"needy","content":"call late {}"}`)
	}
	expectIn(t, string(ask().Body), "plugin late failed to start")
	expectIn(t, awaitWorker(t, site, "late", "unstarted"), "plugin late failed to start")
	elsewhere := site.Serve("gateway").Post("/v1/sessions/s/messages", `{"agent":"needy","content":"call late {}"}`)
	expectIn(t, string(elsewhere.Body), "plugin late failed to start")

	site.Write("database", "")
	awaitWorker(t, site, "late", "ready")
	expect(t, "reply", ask().Turn().Reply, "late")
	harness.Eventually(t, "its problem is withdrawn", func() bool { return !strings.Contains(string(server.Get("/v1/workers").Body), "unstarted") })
	server.Stop()
}

func TestAPluginThatHangsInItsStartHoldsBackNoOther(t *testing.T) {
	site := newSite(t)
	site.Write("reel.yaml", fmt.Sprintf(`
plugins:
  model: {%s}
  stuck: {use: puppet, stuck: true}
  good: {use: puppet}
agents:
  default: {model: model, tools: [good]}
`, harness.NewProvider(t, harness.Obey).Entry().Settings))
	server := site.Serve()
	expect(t, "reply", server.Ask("s", "call good {}").Reply, "good")
	server.Stop()
}

func TestTwoInstancesOfOnePlugin(t *testing.T) {
	site := newSite(t)
	site.Configure(harness.NewProvider(t, harness.Obey),
		harness.Entry{Name: "eu", Settings: "use: puppet, label: -paris"}, harness.Entry{Name: "us", Settings: "use: puppet, label: -boston"})
	expect(t, "reply", site.Run("run", "--json", "call eu {}\ncall us {}").Expect(0).Turn().Reply, "eu-paris | us-boston")
}
