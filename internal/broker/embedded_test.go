package broker_test

import (
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
)

func openDir(t *testing.T, dir string) *broker.Broker {
	t.Helper()
	b, err := broker.Connect(broker.Options{DataDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func TestTheEmbeddedPortDemandsItsToken(t *testing.T) {
	dir := t.TempDir()
	openDir(t, dir)
	text, _ := os.ReadFile(filepath.Join(dir, broker.URLFile))
	address, err := url.Parse(string(text))
	if err != nil || !net.ParseIP(address.Hostname()).IsLoopback() {
		t.Fatalf("its address is %q (%v)", text, err)
	}
	for server, want := range map[string]error{address.String(): nil, address.Host: nats.ErrAuthorization, "wrong@" + address.Host: nats.ErrAuthorization} {
		conn, err := nats.Connect("nats://"+strings.TrimPrefix(server, "nats://"), nats.Timeout(natstest.Patience))
		if conn.Close(); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", server, err, want)
		}
	}
	for _, name := range []string{broker.URLFile, broker.TokenFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
}

func TestTheNextProcessTakesOverWhenTheHostLeaves(t *testing.T) {
	dir := t.TempDir()
	host, guests := openDir(t, dir), []*broker.Broker{openDir(t, dir), openDir(t, dir)}
	first := host.Conn.ConnectedServerId()
	log, err := sessionlog.Open(t.Context(), guests[0].Bus)
	if err != nil || guests[0].Conn.ConnectedServerId() != first {
		t.Fatalf("the guest is not on the host's server (%v)", err)
	}
	note := func(at sessionlog.Position) (sessionlog.Position, error) {
		return log.Append(t.Context(), at, sessionlog.Standing{Status: events.Running}, []events.Event{{SessionID: "s", Seq: at.Seq + 1, Payload: &events.Note{}}})
	}
	at, err := note(sessionlog.Position{})
	if err != nil {
		t.Fatal(err)
	}

	host.Close()
	natstest.Eventually(t, "both guests are on one new server", func() bool {
		id := guests[0].Conn.ConnectedServerId()
		return id != "" && id != first && id == guests[1].Conn.ConnectedServerId()
	})
	if _, err := note(at); err != nil {
		t.Errorf("the log does not go on where it was: %v", err)
	}
}

func TestProcessesThatStartTogetherShareOneServer(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	brokers := make([]*broker.Broker, 6)
	var all sync.WaitGroup
	for i := range brokers {
		all.Go(func() {
			var err error
			if brokers[i], err = broker.Connect(broker.Options{DataDir: dir}); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); t.Failed() {
		return
	}
	for _, b := range brokers {
		t.Cleanup(b.Close)
		if b.Conn.ConnectedServerId() != brokers[0].Conn.ConnectedServerId() {
			t.Error("two servers share the directory")
		}
	}
}

func TestADirectoryThatCannotBeUsedIsNamed(t *testing.T) {
	for _, obstacle := range []string{"data", "data/jetstream"} {
		root := t.TempDir()
		path, dir := filepath.Join(root, obstacle), filepath.Join(root, "data")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := broker.Connect(broker.Options{DataDir: dir}); err == nil || !strings.Contains(err.Error(), "cannot open the data directory "+dir) {
			t.Errorf("with a file at %s: got %v", obstacle, err)
		}
	}
}
