// Package console is the web console: pages rendered on the server, which htmx keeps fresh.
// All that a page shows follows from its URL, so any view can be linked to and any gateway can serve it.
// docs/console.md is its manual.
package console

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/shelf"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Path is where the console is served.
const Path = "/console/"

// Console serves everything under Path.
type Console struct {
	Client *client.Client
	Roster *presence.Roster
	Tokens []access.Token
	// Config returns the config in force.
	Config func() *config.Config
	// RequestBody rebuilds the exact body of the model request with that seq.
	RequestBody func(records []events.Record, seq uint64) ([]byte, error)
	// Jaeger is the address of Jaeger's pages as a browser reaches them, or "".
	Jaeger string
	Logger *slog.Logger
	// Closing ends when the process starts to shut down, and streams with it.
	Closing context.Context

	logs *shelf.Shelf[cachedLog]
}

// policy lets a page load nothing but the console's own files, and images that a log holds.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// endpoint writes a response, or returns an error for one to be written from.
type endpoint func(w http.ResponseWriter, r *http.Request) error

// Handler returns the console's handler.
func (c *Console) Handler() http.Handler {
	c.logs = shelf.New[cachedLog](cacheBytes)
	mux := http.NewServeMux()
	for pattern, route := range map[string]struct {
		handle endpoint
		roles  access.Roles // a visitor needs one of them, as for the same call of the API
	}{
		"GET /console/{$}":                       {home, access.AllRoles},
		"GET /console/sessions":                  {c.sessions, access.Overseers},
		"GET /console/sessions/{id}":             {c.session, access.AllRoles},
		"GET /console/sessions/{id}/export":      {c.export, access.AllRoles},
		"GET /console/sessions/{id}/data/{part}": {c.download, access.AllRoles},
		"GET /console/sessions/{id}/compare":     {c.compare, access.AllRoles},
		"POST /console/sessions/{id}/fork":       {c.fork, access.Operator},
		"POST /console/sessions/{id}/messages":   {c.send, access.Speakers},
		"POST /console/sessions/{id}/cancel":     {c.cancel, access.Speakers},
		"POST /console/sessions/{id}/judge":      {c.judge, access.Operator},
		"POST /console/sessions/{id}/resolve":    {c.resolve, access.Operator},
		"GET /console/chat":                      {newChat, access.Speakers},
		"GET /console/chat/{id}":                 {c.chat, access.AllRoles},
		"GET /console/chat/{id}/stream":          {c.stream, access.AllRoles},
		"GET /console/inbox":                     {c.inbox, access.Overseers},
		"GET /console/inbox/count":               {c.inboxCount, access.Overseers},
		"GET /console/backtests":                 {c.backtestForm, access.Auditor},
		"POST /console/backtests":                {c.backtest, access.Auditor},
		"GET /console/usage":                     {c.usage, access.Overseers},
		"GET /console/workers":                   {c.workers, access.Overseers},
		"POST /console/signout":                  {signOut, access.AllRoles},
		Path:                                     {notFound, access.AllRoles},
	} {
		mux.Handle(pattern, c.guard(route.roles, route.handle))
	}
	mux.Handle("GET /console/signin", c.open(signInForm))
	mux.Handle("GET /console/signin/{pass}", c.open(c.signInByLink))
	mux.Handle("POST /console/signin", c.open(c.signInByToken))
	mux.HandleFunc("GET /console/assets/{version}/{name...}", serveAsset)

	protected := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		header.Set("Reel-Console", "1") // the script draws no answer without it
		protected.ServeHTTP(w, r)
	})
}

// open serves an endpoint to anybody.
func (c *Console) open(handle endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
		if err := handle(w, r); err != nil {
			c.fail(w, r, err)
		}
	}
}

// guard serves an endpoint to a visitor who has signed in with one of the roles.
func (c *Console) guard(roles access.Roles, handle endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := c.signedIn(r)
		if token == nil {
			askToSignIn(w, r)
			return
		}
		r = r.WithContext(context.WithValue(r.Context(), visitorKey{}, token))
		err := token.Permits(roles)
		if err == nil {
			err = parseForm(w, r)
		}
		if err == nil {
			err = handle(w, r)
		}
		if err != nil {
			c.fail(w, r, err)
		}
	}
}

func home(w http.ResponseWriter, r *http.Request) error {
	if may(r.Context(), access.Overseers) {
		return redirect(w, r, link("sessions"))
	}
	return redirect(w, r, link("chat"))
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	return protocol.Errorf(protocol.CodeNotFound, "there is no page %.200s", r.URL.EscapedPath())
}
