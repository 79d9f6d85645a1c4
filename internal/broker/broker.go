// Package broker connects a process to NATS: an outside server, or the one embedded in a data directory.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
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
	options := []nats.Option{
		nats.Name("reel"),
		nats.MaxReconnects(-1),
		// Senders repeat what matters. A buffer would deliver it when it is stale.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(5 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS error", "error", err) }),
	}
	b, address := &Broker{}, opts.URL
	if address == "" {
		var err error
		if b.embedded, err = openEmbedded(opts.DataDir, log); err != nil {
			return nil, err
		}
		address = "nats://127.0.0.1" // the dialer finds the real one
		options = append(options, nats.SetCustomDialer(b.embedded), nats.Token(b.embedded.token),
			nats.ReconnectWait(20*time.Millisecond), nats.ReconnectJitter(20*time.Millisecond, 0))
	} else {
		options = append(options, nats.ReconnectWait(250*time.Millisecond),
			nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
				if err != nil {
					log.Warn("lost the connection to NATS", "error", err)
				}
			}))
		options = append(options, opts.Auth...)
	}

	conn, err := dial(address, options, opts.Wait && b.embedded == nil, log)
	for deadline := time.Now().Add(attachTimeout); b.embedded != nil && passing(err) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		conn, err = dial(address, options, false, log)
	}
	if err == nil {
		b.Bus, err = bus.New(conn)
	}
	if err != nil {
		b.Close()
		return nil, connectError(opts, err)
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

func connectError(opts Options, err error) error {
	if opts.URL == "" {
		return fmt.Errorf("cannot open the data directory %s: %w", opts.DataDir, err)
	}
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the NATS URL is malformed: %w", malformed.Err)
	}
	var hosts []string
	for server := range strings.SplitSeq(opts.URL, ",") {
		hosts = append(hosts, server[strings.LastIndex(server, "@")+1:]) // without its credentials
	}
	return fmt.Errorf("cannot connect to NATS at %s: %w", strings.Join(hosts, ","), err)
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
