package broker_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/natsconn"
	"github.com/reel/reel/test/harness"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func seedFile(t *testing.T) (path, seed, public string) {
	pair, _ := nkeys.CreateUser()
	raw, _ := pair.Seed()
	public, _ = pair.PublicKey()
	path = filepath.Join(t.TempDir(), "user.nk")
	if err := os.WriteFile(path, append(raw, "\r\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, string(raw), public
}

func TestEachWayOfLoggingIn(t *testing.T) {
	mine, _, public := seedFile(t)
	other, _, _ := seedFile(t)
	for name, c := range map[string]struct {
		demand      func(*server.Options)
		right, awry variables
	}{
		"password": {
			func(o *server.Options) { o.Username, o.Password = "ann", "opensesame" },
			variables{"REEL_NATS_USER": "ann", "REEL_NATS_PASSWORD": "opensesame\n"},
			variables{"REEL_NATS_USER": "ann", "REEL_NATS_PASSWORD": "openbarley"},
		},
		"token": {
			func(o *server.Options) { o.Authorization = "opensesame" },
			variables{"REEL_NATS_TOKEN": "opensesame"}, variables{},
		},
		"nkey": {
			func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: public}} },
			variables{"REEL_NATS_NKEY": mine}, variables{"REEL_NATS_NKEY": other},
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := harness.StartNATS(t, c.demand).ClientURL()
			if err := logIn(t, url, c.right); err != nil {
				t.Errorf("with the right credentials: %v", err)
			}
			if err := logIn(t, url, c.awry); err == nil || !strings.Contains(err.Error(), "Authorization Violation: check REEL_NATS_USER") {
				t.Errorf("with the wrong ones: %v", err)
			}
		})
	}
}

// logIn connects as a service does, which would wait for a server that is down.
func logIn(t *testing.T, url string, env variables) error {
	t.Helper()
	auth, err := natsconn.AuthFromEnv(env.get)
	if err != nil {
		t.Fatal(err)
	}
	b, err := broker.Connect(broker.Options{URL: url, Auth: auth, Wait: true})
	if err != nil {
		return err
	}
	defer b.Close()
	return b.Conn.Flush()
}

func TestAFaultNamesItsVariable(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for want, env := range map[string]variables{
		"REEL_NATS_USER and REEL_NATS_PASSWORD go together": {"REEL_NATS_PASSWORD": "x"},
		"REEL_NATS_CERT and REEL_NATS_KEY go together":      {"REEL_NATS_CERT": absent},
		"REEL_NATS_TOKEN and REEL_NATS_CREDS are different": {"REEL_NATS_TOKEN": "x", "REEL_NATS_CREDS": absent},
		"REEL_NATS_CREDS: ": {"REEL_NATS_CREDS": absent},
		"REEL_NATS_NKEY: ":  {"REEL_NATS_NKEY": absent},
		"REEL_NATS_CA: ":    {"REEL_NATS_CA": absent},
		"REEL_NATS_CERT: ":  {"REEL_NATS_CERT": absent, "REEL_NATS_KEY": absent},
	} {
		if _, err := natsconn.AuthFromEnv(env.get); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	path, seed, _ := seedFile(t)
	env := variables{"REEL_NATS_USER": "ann", "REEL_NATS_PASSWORD": "one", "REEL_NATS_TOKEN": "two", "REEL_NATS_NKEY": path}
	got := natsconn.Secrets(env.get, "nats://bob:three@a, tls://four@b,nats://c")
	if want := []string{"one", "two", seed, "three", "four"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
