//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/reel/reel/test/harness"
)

func TestRunAndServeOnAnOutsideServer(t *testing.T) {
	site := newSite(t, obedient(t), harness.NewTool(t, "refund", harness.Returns("refunded")))
	url := harness.StartNATS(t).ClientURL()
	replied(t, site.Run("run", "--nats", url, "--session", "s", "--json", "call refund {}").Expect(0).Turn(), "refunded")

	fleet := site.Serve("--nats", url)
	replied(t, fleet.Ask("s", "over HTTP"), "you said: over HTTP")
	replied(t, site.Run("run", "--nats", url, "--session", "s", "--json", "call refund {}").Expect(0).Turn(), "refunded")
	fleet.Stop()

	elsewhere := harness.NewSite(t, "REEL_NATS="+url) // with no config and no data
	contains(t, elsewhere.Run("sessions", "--json").Expect(0).Stdout, `"turns": 3`)
	elsewhere.Audit()
	equal(t, "sessions in the data directory", site.Run("sessions", "--json").Expect(0).Stdout, "[]\n")
}

func TestReadyFollowsTheOutsideServer(t *testing.T) {
	site := newSite(t, obedient(t))
	port, store := harness.FreePort(t), t.TempDir()
	same := func(o *server.Options) { o.Port, o.StoreDir = port, store }
	first := harness.StartNATS(t, same)
	fleet := site.Serve("--nats", first.ClientURL())
	replied(t, fleet.Ask("s", "before"), "you said: before")

	first.Shutdown()
	first.WaitForShutdown()
	harness.Eventually(t, "it is not ready", func() bool { return fleet.Get("/readyz").Status == http.StatusServiceUnavailable })
	fleet.Get("/healthz").Expect(http.StatusOK)

	harness.StartNATS(t, same)
	fleet.AwaitReady()
	replied(t, fleet.Ask("s", "after"), "you said: after")
	contains(t, string(fleet.Get("/v1/sessions/s/events").Body), "you said: before")
}

func TestAGatewayAloneIsNotReady(t *testing.T) {
	site := newSite(t, obedient(t))
	site.Env = append(site.Env, "REEL_NATS="+harness.StartNATS(t).ClientURL())
	gateway := site.Launch("gateway")
	contains(t, string(gateway.Get("/readyz").Expect(http.StatusServiceUnavailable).Body), "kernel")
	site.Serve("kernel", "model-worker")
	gateway.AwaitReady()
	replied(t, gateway.Ask("s", "hello"), "you said: hello")
}

func TestAnUnfitOutsideServerIsRefused(t *testing.T) {
	site := newSite(t, obedient(t))
	plain := harness.StartNATS(t, func(o *server.Options) { o.JetStream = false })
	contains(t, site.Run("run", "--nats", plain.ClientURL(), "hello").Expect(2).Stderr, "JetStream")

	guarded := harness.StartNATS(t, func(o *server.Options) { o.Username, o.Password = "reel", "right-password" })
	refused := site.Run("run", "--nats", "nats://reel:wrong-password@"+guarded.Addr().String(), "hello").Expect(1).Stderr
	if contains(t, refused, "Authorization"); strings.Contains(refused, "wrong-password") {
		t.Errorf("the password is in: %s", refused)
	}
	site.Run("run", "--nats", "nats://reel:right-password@"+guarded.Addr().String(), "hello").Expect(0)
}
