// Package console is the web console: pages rendered on the server, which htmx keeps fresh.
// All that a page shows follows from its URL, so any view can be linked to and any gateway can serve it.
// docs/console.md is its manual.
package console

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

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

// The roles that a page needs. They are those of the API's calls.
const (
	anyone   = access.AllRoles
	overseer = access.Operator | access.Auditor
	speaker  = access.Client | access.Operator
)

// policy lets a page load nothing but the console's own files, and images that a log holds.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxForm allows for the largest message with every byte escaped.
const maxForm = 3*events.MaxValue + 1<<20

// endpoint writes a response, or returns an error for one to be written from.
type endpoint func(w http.ResponseWriter, r *http.Request) error

// Handler returns the console's handler.
func (c *Console) Handler() http.Handler {
	c.logs = shelf.New[cachedLog](cacheBytes)
	mux := http.NewServeMux()
	for pattern, route := range map[string]struct {
		handle endpoint
		roles  access.Roles // a visitor needs one of them
	}{
		"GET /console/{$}":                       {home, anyone},
		"GET /console/sessions":                  {c.sessions, overseer},
		"GET /console/sessions/{id}":             {c.session, anyone},
		"GET /console/sessions/{id}/export":      {c.export, anyone},
		"GET /console/sessions/{id}/data/{part}": {c.download, anyone},
		"GET /console/sessions/{id}/compare":     {c.compare, anyone},
		"POST /console/sessions/{id}/fork":       {c.fork, access.Operator},
		"POST /console/sessions/{id}/messages":   {c.send, speaker},
		"POST /console/sessions/{id}/cancel":     {c.cancel, speaker},
		"POST /console/sessions/{id}/judge":      {c.judge, access.Operator},
		"POST /console/sessions/{id}/resolve":    {c.resolve, access.Operator},
		"GET /console/chat":                      {newChat, speaker},
		"GET /console/chat/{id}":                 {c.chat, anyone},
		"GET /console/chat/{id}/stream":          {c.stream, anyone},
		"GET /console/inbox":                     {c.inbox, overseer},
		"GET /console/inbox/count":               {c.inboxCount, overseer},
		"GET /console/backtests":                 {c.backtestForm, access.Auditor},
		"POST /console/backtests":                {c.backtest, access.Auditor},
		"GET /console/usage":                     {c.usage, overseer},
		"GET /console/workers":                   {c.workers, overseer},
		"POST /console/signout":                  {signOut, anyone},
		Path:                                     {notFound, anyone},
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

func parseForm(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	err := r.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return protocol.Errorf(protocol.CodeTooLarge, "the text is %v", events.ErrTooLarge)
	} else if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "the request cannot be read: %v", err)
	}
	return nil
}

// typed returns a field as it was typed: a browser may send its newlines as CRLF.
func typed(r *http.Request, name string) string {
	return strings.ReplaceAll(r.FormValue(name), "\r\n", "\n")
}

// numeric returns a field that holds a seq or a count, or 0 if it is absent.
func numeric(r *http.Request, name string) (uint64, error) {
	text := r.FormValue(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, protocol.Errorf(protocol.CodeInvalid, "%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

func home(w http.ResponseWriter, r *http.Request) error {
	if may(r.Context(), overseer) {
		return redirect(w, r, link("sessions"))
	}
	return redirect(w, r, link("chat"))
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	return protocol.Errorf(protocol.CodeNotFound, "there is no page %.200s", r.URL.EscapedPath())
}

// link returns the URL of a page. Its query is given as names and values, and leaves out the empty ones.
func link(page string, query ...string) string {
	values := url.Values{}
	for i := 0; i < len(query); i += 2 {
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	return (&url.URL{Path: Path + page, RawQuery: values.Encode()}).String()
}

func eventLink(id string, seq uint64) string { return link("sessions/"+id, "at", decimal(seq)) }

func byHTMX(r *http.Request) bool { return r.Header.Get("HX-Request") != "" }

func redirect(w http.ResponseWriter, r *http.Request, to string) error {
	if byHTMX(r) {
		w.Header().Set("HX-Redirect", to)
	} else {
		http.Redirect(w, r, to, http.StatusSeeOther)
	}
	return nil
}

// show writes a page. If err is set, the page itself says so.
func show(w http.ResponseWriter, r *http.Request, page templ.Component, err error) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err != nil {
		w.WriteHeader(protocol.Refuse(err).Error.Code.HTTPStatus())
	}
	_ = page.Render(r.Context(), w) // only writing can fail, and a visitor who has gone needs no answer
	return nil
}

// nothingNew answers a request whose page stays as it is.
func nothingNew(w http.ResponseWriter) error {
	w.Header().Set("HX-Replace-Url", "false")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// fail shows an error as a page or, if a page asked in the background, as a notice on that one.
func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal := protocol.Refuse(err).Error
	if refusal.Code.HTTPStatus() >= http.StatusInternalServerError && r.Context().Err() == nil {
		c.Logger.Warn("a page failed", "page", r.Pattern, "session", r.PathValue("id"), "error", err)
	}
	if !byHTMX(r) {
		_ = show(w, r, errorPage(refusal), err)
		return
	}
	for name, value := range map[string]string{"HX-Retarget": "#notice", "HX-Reselect": ".toast", "HX-Reswap": "innerHTML", "HX-Replace-Url": "false"} {
		w.Header().Set(name, value)
	}
	_ = show(w, r, toast(refusal.Message), err)
}
