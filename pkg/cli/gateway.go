package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/console"
	"github.com/reel/reel/internal/datadir"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/services/gateway"
)

// mountGateway adds the API and the console to a server's mux.
func (a *app) mountGateway(ctx context.Context, mux *http.ServeMux, address *net.TCPAddr, n *node.Node, logger *slog.Logger) error {
	jaeger := strings.TrimSpace(os.Getenv("REEL_JAEGER_URL"))
	if u, err := url.Parse(jaeger); jaeger != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return usageError("REEL_JAEGER_URL must be a URL such as http://localhost:16686")
	}
	root, err := a.rootToken(logger)
	if err != nil {
		return err
	}
	tokens, err := namedTokens(access.RootToken(root))
	if err != nil {
		return err
	}
	for _, token := range tokens {
		a.secrets.Add(token.Secret)
	}
	mux.Handle("/", (&gateway.Gateway{
		Client: n.Client, Tokens: tokens, Logger: logger, Closing: ctx, Agents: n.Agents, Members: n.Roster.Members, RequestBody: n.RequestBody,
	}).Handler())
	mux.Handle(console.Path, (&console.Console{
		Client: n.Client, Tokens: tokens, Logger: logger, Closing: ctx, Config: n.Config, Roster: n.Roster, RequestBody: n.RequestBody, Jaeger: jaeger,
	}).Handler())
	mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
	announceConsole(logger, address, tokens[0])
	return nil
}

// announceConsole logs a link to the console. Whoever reads a deployed gateway's
// log must not get in by it, so it signs in only on loopback or at a terminal.
func announceConsole(logger *slog.Logger, address *net.TCPAddr, root access.Token) {
	site := "http://" + address.String()
	if address.IP.IsUnspecified() {
		site = fmt.Sprintf("http://localhost:%d", address.Port)
	}
	if address.IP.IsLoopback() || terminal.Is(os.Stderr) {
		logger.Info(fmt.Sprintf("this link signs in to the console for the next %.0f minutes", console.LinkLife.Minutes()), "link", site+console.SignInPath(root))
	} else {
		logger.Info("the console signs in with a token", "link", site+console.Path)
	}
}

// rootToken returns the token that has every right.
func (a *app) rootToken(logger *slog.Logger) (string, error) {
	if token := strings.TrimSpace(os.Getenv("REEL_TOKEN")); token != "" {
		return token, nil
	}
	const file = "token"
	token, err := datadir.Secret(a.data, file)
	if err == nil {
		logger.Info("REEL_TOKEN is not set, so the API's token is in a file", "file", filepath.Join(a.data, file))
	}
	return token, err
}

// namedTokens returns root, and the tokens in REEL_TOKENS and REEL_TOKENS_FILE.
func namedTokens(root access.Token) ([]access.Token, error) {
	tokens, err := access.AppendTokens([]access.Token{root}, os.Getenv("REEL_TOKENS"))
	if err != nil {
		return nil, usageError("REEL_TOKENS: %v", err)
	}
	path := os.Getenv("REEL_TOKENS_FILE")
	if path == "" {
		return tokens, nil
	}
	text, err := os.ReadFile(path)
	if err == nil {
		tokens, err = access.AppendTokens(tokens, string(text))
	}
	if err != nil {
		return nil, usageError("REEL_TOKENS_FILE: %v", err)
	}
	return tokens, nil
}
