// Package broker connects a process to NATS: an outside server, or the one embedded in a data directory.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/natsconn"
)

// Options says where NATS is.
type Options struct {
	// URL lists outside servers, separated by commas. If it is empty, DataDir's embedded server is used.
	URL     string
	DataDir string
	// Auth holds an outside server's credentials and TLS settings.
	Auth []nats.Option
	// Wait keeps trying an outside server that is not up yet.
	Wait bool
	Log  *slog.Logger
}

// Broker is an open connection.
type Broker struct {
	*bus.Bus
	embedded *embedded // nil with an outside server
}

// Connect opens the connection, which then reconnects for as long as it is open.
func Connect(opts Options) (*Broker, error) {
	log := cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	b := &Broker{}
	var conn *nats.Conn
	var err error
	if opts.URL != "" {
		conn, err = natsconn.Outside(opts.URL, opts.Auth, opts.Wait, log)
	} else if b.embedded, err = openEmbedded(opts.DataDir, log); err == nil {
		conn, err = b.embedded.connect()
	}
	if err == nil {
		b.Bus, err = bus.New(conn)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// attachTimeout allows for a host that is recovering a large log.
const attachTimeout = 2 * time.Minute

// passing reports whether an error in reaching the embedded server comes from its host starting or leaving.
func passing(err error) bool {
	_, fatal := errors.AsType[*hostError](err)
	return err != nil && !fatal && !errors.Is(err, nats.ErrAuthorization)
}

func (e *embedded) connect() (*nats.Conn, error) {
	for deadline := time.Now().Add(attachTimeout); ; time.Sleep(10 * time.Millisecond) {
		conn, err := natsconn.Local(e, func() string { return e.token }, false, e.log)
		if err == nil {
			return conn, nil
		}
		if !passing(err) || time.Now().After(deadline) {
			return nil, fmt.Errorf("cannot open the data directory %s: %w", e.dir, err)
		}
	}
}

// Embedded reports whether the server is a data directory's.
func (b *Broker) Embedded() bool { return b.embedded != nil }

// Close closes the connection and, if this process hosts the server, stops it for another to take over.
func (b *Broker) Close() {
	if b.Bus != nil {
		if b.Conn.IsConnected() {
			_ = b.Conn.FlushTimeout(time.Second)
		}
		b.Conn.Close()
	}
	if b.embedded != nil {
		b.embedded.close()
	}
}
