package sessionlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
)

func TestOpenRefusesAStreamThatCouldLoseEvents(t *testing.T) {
	for want, change := range map[string]func(*jetstream.StreamConfig){
		"file storage":         func(c *jetstream.StreamConfig) { c.Storage = jetstream.MemoryStorage },
		"persist_mode":         func(c *jetstream.StreamConfig) { c.PersistMode = jetstream.AsyncPersistMode },
		"max_age":              func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"max_msgs_per_subject": func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 1000 },
		"discard":              func(c *jetstream.StreamConfig) { c.Discard = jetstream.DiscardOld },
		"retention":            func(c *jetstream.StreamConfig) { c.Retention = jetstream.InterestPolicy },
		"allow_direct":         func(c *jetstream.StreamConfig) { c.AllowDirect = true },
	} {
		t.Run(want, func(t *testing.T) {
			b := natstest.Start(t).Connect()
			config := jetstream.StreamConfig{Name: sessionlog.Stream, Subjects: []string{"reel.log.*.*"}, Discard: jetstream.DiscardNew}
			change(&config)
			must(must(jetstream.New(b.Conn)).CreateStream(t.Context(), config))
			if _, err := sessionlog.Open(t.Context(), b); !protocol.Is(err, protocol.CodeInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOpenRefusesAServerWithoutJetStream(t *testing.T) {
	b := natstest.Start(t, func(o *server.Options) { o.JetStream = false }).Connect()
	if _, err := sessionlog.Open(t.Context(), b); err == nil || !strings.Contains(err.Error(), "JetStream enabled") {
		t.Errorf("got %v", err)
	}
}

// A server tells its settings only to the system account, or to one that imports the question.
func TestOpenRefusesAServerKnownNotToSync(t *testing.T) {
	for interval, refused := range map[string]bool{"always": false, "2m": true} {
		path := filepath.Join(t.TempDir(), "nats.conf")
		config := fmt.Appendf(nil, `
			jetstream { sync_interval: %q }
			system_account: SYS
			accounts {
				SYS { exports: [{service: "$SYS.REQ.SERVER.PING.JSZ"}] }
				REEL {
					jetstream: enabled
					users: [{user: reel, password: test}]
					imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.PING.JSZ"}}]
				}
			}`, interval)
		if err := os.WriteFile(path, config, 0o600); err != nil {
			t.Fatal(err)
		}
		s := natstest.Start(t, func(o *server.Options) {
			if err := o.ProcessConfigFile(path); err != nil {
				t.Fatal(err)
			}
		})
		_, err := sessionlog.Open(t.Context(), s.Connect(nats.UserInfo("reel", "test")))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "sync_interval: always") {
			t.Errorf("with sync_interval %s: got %v", interval, err)
		}
	}
}

func TestALogKeepsItsIdentity(t *testing.T) {
	s := natstest.Start(t)
	first, again, other := open(t, s.Connect()), open(t, s.Connect()), open(t, natstest.Start(t).Connect())
	if first.Identity() != again.Identity() || first.Identity() == other.Identity() {
		t.Errorf("got %q, %q and, on another server, %q", first.Identity(), again.Identity(), other.Identity())
	}
}
