package cli

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/datadir"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/services/gateway"
)

func (a *app) gateway(ctx context.Context, n *node.Node, logger *slog.Logger) (http.Handler, error) {
	root, err := a.rootToken(logger)
	if err != nil {
		return nil, err
	}
	tokens, err := namedTokens(access.RootToken(root))
	if err != nil {
		return nil, err
	}
	for _, token := range tokens {
		a.secrets.Add(token.Secret)
	}
	return (&gateway.Gateway{Client: n.Client, Tokens: tokens, Logger: logger, Closing: ctx, Agents: n.Agents, Members: n.Roster.Members, RequestBody: n.RequestBody}).Handler(), nil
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
