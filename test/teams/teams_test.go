// Package teams_test tests workers that run in processes of their own, and observers.
package teams_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/cli"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/worker"
	"github.com/reel/reel/plugins"
	"github.com/reel/reel/test/harness"
)

// asTeamBinary makes the test binary a team's own build of reel.
const asTeamBinary = "TEAMS_TEST_AS_BINARY"

func TestMain(m *testing.M) {
	if os.Getenv(asTeamBinary) != "" {
		os.Exit(cli.Main(append(plugins.BuiltIn(), compiledIn()...)...))
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	harness.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fleet is a site on a NATS server of its own, whose agent has tools that other workers announce.
type fleet struct {
	*harness.Site
	t   *testing.T
	url string
}

func newFleet(t *testing.T, external ...string) *fleet {
	url := harness.StartNATS(t).ClientURL()
	f := &fleet{harness.NewSite(t, "REEL_NATS="+url), t, url}
	f.Write("reel.yaml", configWith(t, external...))
	return f
}

func configWith(t *testing.T, external ...string) string {
	list := "[" + strings.Join(external, ", ") + "]"
	return "external: " + list + "\n" + strings.Replace(harness.Config(harness.NewProvider(t, harness.Obey)), "tools: []", "tools: "+list, 1)
}

func (f *fleet) connect() *nats.Conn {
	conn, err := nats.Connect(f.url, nats.Timeout(harness.Patience))
	must(f.t, err)
	f.t.Cleanup(conn.Close)
	return conn
}

// host serves plugins from the test's process, until stop is called or the test ends.
func (f *fleet) host(served ...*worker.Plugin) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	conn, done := f.connect(), make(chan error)
	go func() { done <- worker.RunOn(ctx, conn, served...) }()
	stop = sync.OnceFunc(func() {
		if cancel(); <-done != nil {
			f.t.Error("the worker failed")
		}
	})
	f.t.Cleanup(stop)
	return stop
}

func expectReply(t *testing.T, api harness.API, session, message, want string) {
	t.Helper()
	if turn := api.Ask(session, message); turn.Status != events.Completed || !strings.Contains(turn.Reply, want) {
		t.Fatalf("%.80s: got %s %.300q %s, want %.80q", message, turn.Status, turn.Reply, turn.Error, want)
	}
}

func count[P events.Payload](api harness.API, session string) int {
	return len(harness.Payloads[P](api.Events(session)))
}
