// Package access_test checks deploy/nats/accounts.conf on a real server, and the API's tokens on a real gateway.
package access_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/natsconn"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func password(user string) string { return "password-of-" + user }

// guarded is a server with the shipped accounts and three teams: billing serves invoices, shipping serves parcels,
// and analytics runs the observer ledger. The tool worker may run the observer meter.
type guarded struct {
	t   *testing.T
	url string
}

func startGuarded(t *testing.T, adjust ...func(*server.Options)) guarded {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy", "nats", name))
		must(t, err)
		return string(text)
	}
	// The teams are added as teams.conf and docs/access.md say.
	_, examples, _ := strings.Cut(read("teams.conf"), "\n\n")
	billing, analytics, _ := strings.Cut(regexp.MustCompile(`(?m)^# `).ReplaceAllString(examples, ""), "\n\n")
	shipping := strings.NewReplacer("BILLING", "SHIPPING", "billing", "shipping", "invoices", "parcels").Replace(billing)
	accounts := strings.NewReplacer(
		"# Teams' dry-run subjects go here.", `{service: {account: BILLING, subject: "reel.dry.tool.invoices"}}`,
		"# Observers' event subjects go here.", `{service: {account: ANALYTICS, subject: "reel.to.observer.ledger.events.*"}}
			{service: {account: TOOL_WORKER, subject: "reel.to.observer.meter.events.*"}}`,
		"# The event subjects of tools that subscribe go here.",
		`{service: "reel.to.observer.meter.events.*", accounts: [RECORDER], response_threshold: "2m"}`,
		"# The beat subjects of tools that subscribe go here.", `{service: {account: REEL, subject: "reel.from.observer.meter.beat"}}`,
	).Replace(read("accounts.conf"))

	site, variable := harness.NewSite(t), regexp.MustCompile(`\$NATS_PASSWORD_(\w+)`)
	for name, text := range map[string]string{"accounts.conf": accounts, "teams.conf": billing + "\n" + shipping + "\n" + analytics} {
		site.Write(name, variable.ReplaceAllStringFunc(text, func(match string) string {
			return password(strings.ToLower(strings.ReplaceAll(variable.FindStringSubmatch(match)[1], "_", "-")))
		}))
	}
	load := func(o *server.Options) { must(t, o.ProcessConfigFile(site.Path("accounts.conf"))) }
	return guarded{t, harness.StartNATS(t, append(adjust, load)...).ClientURL()}
}

// site returns a place to run reel as a user.
func (g guarded) site(user string) *harness.Site {
	return harness.NewSite(g.t, "REEL_NATS="+g.url, "REEL_NATS_USER="+user, "REEL_NATS_PASSWORD="+password(user))
}

// connect logs in as a team's Go worker does.
func (g guarded) connect(user string) *nats.Conn {
	env := map[string]string{"REEL_NATS_USER": user, "REEL_NATS_PASSWORD": password(user)}
	auth, err := natsconn.AuthFromEnv(func(name string) string { return env[name] })
	must(g.t, err)
	conn, err := nats.Connect(g.url, append(auth, nats.Timeout(harness.Patience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	must(g.t, err)
	g.t.Cleanup(conn.Close)
	return conn
}

func TestAWrongPasswordEndsAServiceWithItsCause(t *testing.T) {
	site := startGuarded(t).site("kernel")
	site.Env = append(site.Env, "REEL_NATS_PASSWORD=not-the-password")
	for _, args := range [][]string{{"serve", "kernel", "--listen", "127.0.0.1:0"}, {"sessions"}} {
		if said := site.Run(args...).Expect(1).Stderr; !strings.Contains(said, "Authorization Violation: check REEL_NATS_USER and REEL_NATS_PASSWORD") {
			t.Errorf("%s said: %s", args[0], said)
		}
	}
}

func TestAServiceThatStartedBeforeNATSLogsARefusal(t *testing.T) {
	port := harness.FreePort(t)
	url := fmt.Sprint("nats://127.0.0.1:", port)
	kernel := guarded{t, url}.site("nobody").Start("serve", "kernel", "--listen", "127.0.0.1:0")
	kernel.AwaitLog("waiting for NATS", 1)
	startGuarded(t, func(o *server.Options) { o.Port = port })
	kernel.AwaitLog("Authorization Violation: check REEL_NATS_USER", 1)
}

func TestTheKernelRefusesAServerThatDoesNotSync(t *testing.T) {
	g := startGuarded(t, func(o *server.Options) { o.SyncAlways = false })
	if said := g.site("kernel").Run("serve", "kernel", "--listen", "127.0.0.1:0").Expect(2).Stderr; !strings.Contains(said, "sync_interval: always") {
		t.Errorf("it said: %s", said)
	}
}
