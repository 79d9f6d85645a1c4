package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/reel/reel/internal/datadir"
	"github.com/reel/reel/internal/natsconn"
)

// The embedded server's files in the data directory.
const (
	// TokenFile holds the token that its port demands.
	TokenFile = "nats.token"
	// URLFile holds its address with that token, while it runs.
	URLFile  = natsconn.URLFile
	lockFile = "nats.lock"
)

// CompactEvery is how often the embedded server gives back the room of purged messages. By default a short command would never see that.
const CompactEvery = 2 * time.Second

// embedded dials a data directory's server. Whoever holds the lock hosts it; every dial tries
// for the lock first, so the client's ordinary reconnect takes over when the host leaves.
type embedded struct {
	dir   string
	token string
	log   *slog.Logger
	lock  *flock.Flock
	// fault is why the hosted server has stopped taking writes.
	fault atomic.Pointer[string]

	mu     sync.Mutex
	server *server.Server
	closed bool
}

// hostError is a failure to host that trying again will not mend.
type hostError struct{ error }

func (e *hostError) Unwrap() error { return e.error }

func openEmbedded(dir string, log *slog.Logger) (*embedded, error) {
	token, err := datadir.Secret(dir, TokenFile)
	if err = cmp.Or(err, datadir.RefuseHardLinks(dir)); err != nil {
		return nil, fmt.Errorf("cannot open the data directory %s: %w", dir, err)
	}
	if err := datadir.NotePlace(dir); err != nil { // as on a full disk, where this process can still read the log
		log.Warn("copies of this data directory will not know where it is", "error", err)
	}
	return &embedded{dir: dir, token: token, log: log, lock: flock.New(filepath.Join(dir, lockFile))}, nil
}

// Dial implements nats.CustomDialer.
func (e *embedded) Dial(string, string) (net.Conn, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, net.ErrClosed
	}
	if e.server == nil {
		won, err := e.lock.TryLock()
		if err == nil && !won {
			return natsconn.Host(e.dir).Dial("", "")
		}
		if err == nil {
			err = e.host()
		}
		if err != nil {
			e.stop()
			return nil, &hostError{err}
		}
	}
	return e.server.InProcessConn()
}

func (e *embedded) host() error {
	urlFile := filepath.Join(e.dir, URLFile)
	_ = os.Remove(urlFile) // a killed host's, whose port may be another program's by now
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: e.token, NoSigs: true,
		JetStream: true, StoreDir: e.dir, SyncAlways: true, SyncInterval: CompactEvery, DisableJetStreamBanner: true,
	})
	if err != nil {
		return err
	}
	log := &serverLog{log: e.log, onStoreFault: func(message string) {
		if e.fault.CompareAndSwap(nil, &message) {
			go e.mend(s)
		}
	}}
	s.SetLogger(log, false, false)
	e.server = s
	s.Start()
	if log.fatal.Load() != nil {
		return errors.New(*log.fatal.Load())
	}
	if !s.ReadyForConnections(10 * time.Second) {
		return errors.New("the embedded server did not start")
	}
	err = os.WriteFile(urlFile, fmt.Appendf(nil, "nats://%s@%s", e.token, s.Addr()), 0o600)
	if err != nil { // as on a full disk, where this process can still read the log
		e.log.Warn("other commands cannot attach to this data directory", "error", err)
	}
	return nil
}

func (e *embedded) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.stop()
}

func (e *embedded) stop() {
	if e.server != nil {
		_ = os.Remove(filepath.Join(e.dir, URLFile))
		e.server.Shutdown()
		e.server.WaitForShutdown()
		e.server = nil
		e.fault.Store(nil)
	}
	_ = e.lock.Unlock()
}
