// Package natstest gives tests a real JetStream server in their own process, and links to it that can be cut.
package natstest

import (
	"flag"
	"log"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/reel/reel/internal/bus"
)

// Patience bounds every wait. It is long because only a failing test spends it.
const Patience = 60 * time.Second

// Server is a server that opens no port. It does not sync, since no test cuts the power.
type Server struct {
	*server.Server
	t testing.TB
}

// Start starts a server, which stops with the test.
func Start(t testing.TB, adjust ...func(*server.Options)) *Server {
	t.Helper()
	opts := &server.Options{
		DontListen: true, NoSigs: true, NoLog: true, AuthTimeout: Patience.Seconds(),
		JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 30, JetStreamMaxMemory: 64 << 20,
	}
	for _, change := range adjust {
		change(opts)
	}
	s, err := server.NewServer(opts)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(Patience) {
		t.Fatal("the NATS server did not start")
	}
	return &Server{s, t}
}

// Connect returns a connection that closes with the test.
func (s *Server) Connect(options ...nats.Option) *bus.Bus {
	s.t.Helper()
	return s.Link(options...).Bus
}

// Options returns what leads a client of reel's own making to the server, whatever its URL.
func (s *Server) Options() []nats.Option {
	return []nats.Option{nats.InProcessServer(s), nats.Timeout(Patience)}
}

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Receive returns the next value from a channel, and fails the test if none comes.
func Receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

// Main runs a package's tests, and fails if they leave a goroutine behind.
// They mostly wait for real timeouts, so more of them run at once than there are cores.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", "32") // the command line is parsed later, and wins
	if m.Run() != 0 {
		return
	}
	// Idle goroutines linger for a moment, and a cut connection's writers wait out a timeout.
	for deadline := time.Now().Add(10 * time.Second); ; {
		err := goleak.Find()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			log.Fatal(err)
		}
	}
}
