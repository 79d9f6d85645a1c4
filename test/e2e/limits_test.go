//go:build unix

package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// comparing says whether the newest message is the text, and otherwise obeys.
func comparing(t *testing.T, text string) *harness.Provider {
	return harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Content == text {
			return harness.Reply{Text: "whole"}
		}
		return harness.Obey(r)
	})
}

func TestALargeResultReachesTheModelWhole(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		report := strings.Repeat("a \"line\" of é💡\\ in 32 bytes\n", 5<<20/32)
		provider := comparing(t, report)
		site.Configure(provider, harness.NewTool(t, "report", harness.Returns(report)))
		replied(t, site.Run("run", "--session", "s", "--json", "call report {}").Expect(0).Turn(), "whole")
		replied(t, site.Run("run", "--session", "s", "--json", "again").Expect(0).Turn(), "you said: again")
		if size := len(provider.Arrivals()[2].Body); size < 5<<20 {
			t.Errorf("the next process sent only %d bytes", size)
		}
		site.Write("s.jsonl", site.Run("export", "s").Expect(0).Stdout)
		site.Run("replay", "s.jsonl").Expect(0)
	})
}

func TestAMessageAtTheLimit(t *testing.T) {
	if harness.Race() {
		t.Skip("the race detector makes 16 MiB slower than the gateway's patience")
	}
	largest := strings.Repeat("x", events.MaxValue)
	site := newSite(t, comparing(t, largest))
	server := site.Serve()
	contains(t, string(server.Post("/v1/sessions/s/messages", harness.Content(largest+"x")).Expect(http.StatusRequestEntityTooLarge).Body), "16 MiB")
	server.Get("/v1/sessions/s").Expect(http.StatusNotFound)
	replied(t, server.Ask("s", largest), "whole")

	run := exec.Command(harness.Binary(t), "run")
	run.Stdin = strings.NewReader(largest + "x\n")
	contains(t, site.StartCommand(run).Wait().Expect(2).Stderr, "16 MiB")
}

func TestAResultOrReplyPastTheLimit(t *testing.T) {
	tooLarge := strings.Repeat("x", events.MaxValue+1)
	server := newSite(t, harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Content == "ramble" {
			return harness.Reply{Text: tooLarge}
		}
		return harness.Obey(r)
	}), harness.NewTool(t, "report", harness.Returns(tooLarge))).Serve()
	contains(t, server.Ask("s", "ramble").Error, "16 MiB")
	contains(t, server.Ask("s", "call report {}").Reply, "16 MiB")
}
