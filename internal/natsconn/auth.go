package natsconn

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
)

// The variables that AuthFromEnv reads. All but the first three name a file.
const (
	envUser     = "REEL_NATS_USER"
	envPassword = "REEL_NATS_PASSWORD"
	envToken    = "REEL_NATS_TOKEN"
	envCreds    = "REEL_NATS_CREDS"
	envNkey     = "REEL_NATS_NKEY"
	envCA       = "REEL_NATS_CA"
	envCert     = "REEL_NATS_CERT"
	envKey      = "REEL_NATS_KEY"
)

// AuthFromEnv returns the credentials and TLS settings that the REEL_NATS_* variables give,
// which docs/access.md lists. It tries each file, so that a fault is reported with its variable.
func AuthFromEnv(getenv func(string) string) ([]nats.Option, error) {
	// A value that came from a file, as a Kubernetes Secret's often does, ends in a newline.
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	for _, pair := range [][2]string{{envUser, envPassword}, {envCert, envKey}} {
		if (get(pair[0]) == "") != (get(pair[1]) == "") {
			return nil, fmt.Errorf("%s and %s go together: set both or neither", pair[0], pair[1])
		}
	}
	logins := slices.DeleteFunc([]string{envUser, envToken, envCreds, envNkey}, func(name string) bool { return get(name) == "" })
	if len(logins) > 1 {
		return nil, fmt.Errorf("%s are different ways to log in to NATS: set only one", strings.Join(logins, " and "))
	}

	var options []nats.Option
	for _, setting := range []struct {
		name   string
		option nats.Option
	}{
		{envUser, nats.UserInfo(get(envUser), get(envPassword))},
		{envToken, nats.Token(get(envToken))},
		{envCreds, nats.UserCredentials(get(envCreds))},
		{envNkey, nkey(get(envNkey))},
		{envCA, nats.RootCAs(get(envCA))},
		{envCert, nats.ClientCert(get(envCert), get(envKey))},
	} {
		if get(setting.name) == "" {
			continue
		}
		if err := setting.option(&nats.Options{}); err != nil {
			return nil, fmt.Errorf("%s: %w", setting.name, err)
		}
		options = append(options, setting.option)
	}
	return options, nil
}

func nkey(seedFile string) nats.Option {
	return func(o *nats.Options) error {
		option, err := nats.NkeyOptionFromSeed(seedFile)
		if err != nil {
			return err
		}
		return option(o)
	}
}

var userSeed = regexp.MustCompile(`\bSU[A-Z2-7]{56}\b`)

// Secrets returns the credentials in the variables and in a list of server URLs, to be kept out of logs.
func Secrets(getenv func(string) string, urls string) []string {
	secrets := []string{getenv(envPassword), getenv(envToken)}
	for _, name := range []string{envCreds, envNkey} {
		text, _ := os.ReadFile(strings.TrimSpace(getenv(name))) // AuthFromEnv reports a file that cannot be read
		secrets = append(secrets, userSeed.FindString(string(text)))
	}
	for server := range strings.SplitSeq(urls, ",") {
		if u, err := url.Parse(strings.TrimSpace(server)); err == nil && u.User != nil {
			secret, isPassword := u.User.Password()
			if !isPassword {
				secret = u.User.Username() // a token
			}
			secrets = append(secrets, secret)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// refusal explains an error that waiting will not mend. For any other it returns nil.
func refusal(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return fmt.Errorf("%w: check %s and %s, or %s, %s or %s", err, envUser, envPassword, envCreds, envNkey, envToken)
	case untrusted:
		return fmt.Errorf("%w: check the server's name and %s", err, envCA)
	case op != nil && op.Op == "remote error": // a TLS alert
		return fmt.Errorf("%w: check %s and %s", err, envCert, envKey)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("%w: TLS was asked for, and the server has none", err)
	}
	return nil
}

func hungUp(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF)
}

// dial connects to a server. With wait, it keeps trying one that is not up yet, but never one that refuses at once.
// A later refusal, as while a password is being changed, is logged and tried again.
func dial(address string, options []nats.Option, wait bool, log *slog.Logger) (*nats.Conn, error) {
	var last string // the client runs its handlers one at a time
	options = append(slices.Clip(options), nats.Name("reel"), nats.MaxReconnects(-1), nats.PingInterval(5*time.Second), nats.IgnoreAuthErrorAbort(),
		// Senders repeat what matters. A buffer would deliver it when it is stale.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS error", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { last = "" }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			if err = refusal(err); err != nil && err.Error() != last {
				last = err.Error()
				log.Error("NATS refuses the connection", "error", err)
			}
		}))
	conn, err := nats.Connect(address, options...)
	// A TLS 1.3 server refuses a certificate after the handshake, and its reset can overtake the alert that says why.
	for try := 0; try < 10 && refusal(err) == nil && hungUp(err); try++ {
		conn, err = nats.Connect(address, options...)
	}
	if refused := refusal(err); refused != nil {
		return nil, refused
	}
	if err != nil && wait {
		if conn, err = nats.Connect(address, append(options, nats.RetryOnFailedConnect(true))...); err == nil && !conn.IsConnected() {
			log.Warn("waiting for NATS")
		}
	}
	return conn, err
}
