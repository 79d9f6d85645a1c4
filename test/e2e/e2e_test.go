//go:build unix

// Package e2e tests the real binary as its users meet it: by its command line and its HTTP API.
package e2e

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// newSite marks the test as parallel, and returns a site whose default agent has these plugins.
func newSite(t *testing.T, model harness.Plugin, tools ...harness.Plugin) *harness.Site {
	t.Parallel()
	site := harness.NewSite(t)
	site.Configure(model, tools...)
	return site
}

// onEachBroker runs a test on the embedded server, and on an outside one.
func onEachBroker(t *testing.T, test func(*testing.T, *harness.Site)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, harness.NewSite(t))
	})
	t.Run("outside", func(t *testing.T) {
		t.Parallel()
		test(t, harness.NewSite(t, "REEL_NATS="+harness.StartNATS(t).ClientURL()))
	})
}

func obedient(t *testing.T) *harness.Provider { return harness.NewProvider(t, harness.Obey) }

// hesitant obeys, but holds the message "hold" at the gate.
func hesitant(t *testing.T, gate *harness.Gate) *harness.Provider {
	return harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Content == "hold" {
			gate.Pass(r.Context)
		}
		return harness.Obey(r)
	})
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.2000s", part, text)
		}
	}
}

func replied(t *testing.T, turn protocol.Turn, want string) {
	t.Helper()
	if turn.Status != events.Completed || turn.Reply != want {
		t.Errorf("want the reply %q, got %+v", want, turn)
	}
}
