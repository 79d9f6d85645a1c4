// Package natsconn opens client connections to NATS. It holds no server, so a team's worker stays small.
package natsconn

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// URLFile, in a data directory, holds its server's address and token while that runs.
const URLFile = "nats.url"

// Outside connects to the servers in a list of URLs. With wait, it keeps trying one that is not up yet.
func Outside(urls string, auth []nats.Option, wait bool, log *slog.Logger) (*nats.Conn, error) {
	options := append([]nats.Option{
		nats.ReconnectWait(250 * time.Millisecond),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the connection to NATS", "error", err)
			}
		}),
	}, auth...)
	conn, err := dial(urls, options, wait, log)
	if err == nil {
		return conn, nil
	}
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("the NATS URL is malformed: %w", malformed.Err)
	}
	var hosts []string
	for server := range strings.SplitSeq(urls, ",") {
		hosts = append(hosts, server[strings.LastIndex(server, "@")+1:]) // without its credentials
	}
	return nil, fmt.Errorf("cannot connect to NATS at %s: %w", strings.Join(hosts, ","), err)
}

// Local connects to a data directory's server, which the dialer finds each time.
func Local(dialer nats.CustomDialer, token func() string, wait bool, log *slog.Logger) (*nats.Conn, error) {
	return dial("nats://127.0.0.1", []nats.Option{
		nats.SetCustomDialer(dialer), nats.TokenHandler(token),
		nats.ReconnectWait(20 * time.Millisecond), nats.ReconnectJitter(20*time.Millisecond, 0),
	}, wait, log)
}

// Attach connects to whichever process hosts a data directory's server, now and later. It never hosts it.
func Attach(dir string, log *slog.Logger) (*nats.Conn, error) {
	return Local(Host(dir), Host(dir).token, true, log.With("data", dir))
}

// Host is a data directory, as a dialer of the process that hosts its server.
type Host string

// Dial implements nats.CustomDialer.
func (h Host) Dial(string, string) (net.Conn, error) {
	address, err := h.address()
	if err != nil {
		return nil, err
	}
	return net.DialTimeout("tcp", address.Host, time.Second)
}

func (h Host) token() string {
	if address, err := h.address(); err == nil {
		return address.User.Username()
	}
	return ""
}

func (h Host) address() (*url.URL, error) {
	text, err := os.ReadFile(filepath.Join(string(h), URLFile))
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(string(text))
	if err != nil || address.Port() == "" {
		return nil, errors.New("its host is still starting")
	}
	return address, nil
}
