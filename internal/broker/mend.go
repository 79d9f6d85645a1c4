package broker

import (
	"errors"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// roomToMend is how much the disk must take before a restart is worth trying.
const roomToMend = 4 << 20

// mend restarts a server whose store has failed, once the disk takes writes again: left alone, it would
// refuse them for good. Stopping it is enough, since the next client to reconnect hosts a new one.
func (e *embedded) mend(s *server.Server) {
	for s.Running() {
		if time.Sleep(time.Second); !hasRoom(e.dir) {
			continue
		}
		e.mu.Lock()
		if e.server == s {
			e.log.Warn("the disk has room, so the embedded server restarts")
			e.stop()
		}
		e.mu.Unlock()
	}
}

func hasRoom(dir string) bool {
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return false
	}
	defer os.Remove(probe.Name())
	_, err = probe.Write(make([]byte, roomToMend))
	return errors.Join(err, probe.Sync(), probe.Close()) == nil
}

// StoreFault returns why the server that this process hosts cannot write, or nil.
func (b *Broker) StoreFault() error {
	if b.embedded != nil {
		if fault := b.embedded.fault.Load(); fault != nil {
			return errors.New("the log cannot be written: " + *fault)
		}
	}
	return nil
}
