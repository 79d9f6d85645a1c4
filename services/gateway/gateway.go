// Package gateway is the HTTP API. It holds no state, so any replica can serve any session.
// routes.go lists its calls, and docs/http-api.md is its reference.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Name is the service's name.
const Name = "gateway"

// Gateway serves everything under /v1.
type Gateway struct {
	Client *client.Client
	Tokens []access.Token
	Logger *slog.Logger
	// Agents lists those of the config in force.
	Agents func() []*config.Agent
	// Members lists who is alive.
	Members func() []protocol.Member
	// RequestBody rebuilds what was sent for a model request, which takes the plugins' factories.
	RequestBody func(log []events.Record, seq uint64) ([]byte, error)
	// Closing ends when the process starts to shut down. Event streams then end, for their clients to resume elsewhere.
	Closing context.Context
}

// Handler returns the API's handler.
func (g *Gateway) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range g.routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			actor, err := g.authorize(r, route.roles)
			if err = cmp.Or(err, route.params.check(r)); err == nil {
				err = route.serve(&request{Request: r, w: w, actor: actor})
			}
			if err != nil {
				g.fail(w, r, err, route.openAI)
			}
		})
	}
	mux.HandleFunc("/", g.notFound(mux))
	return mux
}

func statusOf(err error) int { return chatError(err).Status }

func (g *Gateway) fail(w http.ResponseWriter, r *http.Request, err error, openAI bool) {
	status := statusOf(err)
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		g.Logger.Warn("a request failed", "call", r.Pattern, "session", r.PathValue("id"), "error", err)
	}
	if openAI {
		_ = respond(w, status, completions.ChatRefusal{Error: *chatError(err)})
	} else {
		_ = respond(w, status, protocol.Refuse(err))
	}
}
