package harness

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// StartNATS runs a NATS server as reel needs one, until the test ends. Its ClientURL is the value for --nats.
// Each of adjust may change its options first.
func StartNATS(t testing.TB, adjust ...func(*server.Options)) *server.Server {
	t.Helper()
	options := &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: t.TempDir(), SyncAlways: true,
		AuthTimeout: Patience.Seconds(), TLSTimeout: Patience.Seconds(),
	}
	for _, change := range adjust {
		change(options)
	}
	s, err := server.NewServer(options)
	must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(Patience) {
		t.Fatal("the NATS server did not start")
	}
	return s
}
