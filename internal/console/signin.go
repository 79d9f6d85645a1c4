package console

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/pkg/protocol"
)

// A browser never keeps a token, only a pass that the token has signed.
const (
	// LinkLife is how long a sign-in link works.
	LinkLife   = 15 * time.Minute
	cookieLife = 12 * time.Hour

	forLink, forCookie = "console link", "console cookie"
)

// SignInPath returns a path that signs a browser in as the token, at any gateway that has the token, for LinkLife.
func SignInPath(token access.Token) string {
	return link("signin/" + token.Pass(forLink, time.Now().Add(LinkLife)))
}

type visitorKey struct{}

// visitor returns the token that a request has signed in with, or nil.
func visitor(ctx context.Context) *access.Token {
	token, _ := ctx.Value(visitorKey{}).(*access.Token)
	return token
}

func may(ctx context.Context, roles access.Roles) bool {
	token := visitor(ctx)
	return token != nil && token.Permits(roles) == nil
}

// cookie returns the console's cookie, with no value. Its name has the port, since a browser shares cookies among a host's ports.
func cookie(r *http.Request) *http.Cookie {
	_, port, _ := net.SplitHostPort(r.Host)
	return &http.Cookie{
		Name: "reel_console" + port, Path: Path, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
}

func (c *Console) signedIn(r *http.Request) *access.Token {
	given, err := r.Cookie(cookie(r).Name)
	if err != nil {
		return nil
	}
	return access.FindByPass(c.Tokens, forCookie, given.Value, time.Now())
}

func askToSignIn(w http.ResponseWriter, r *http.Request) {
	switch {
	case byHTMX(r):
		w.Header().Set("HX-Refresh", "true")
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodGet:
		_ = redirect(w, r, link("signin", "next", r.URL.RequestURI()))
	default:
		_ = refuseSignIn(w, r, "You are not signed in.")
	}
}

func signInForm(w http.ResponseWriter, r *http.Request) error {
	return show(w, r, signInPage(r.FormValue("next"), ""), nil)
}

func refuseSignIn(w http.ResponseWriter, r *http.Request, why string) error {
	return show(w, r, signInPage(r.FormValue("next"), why), protocol.Errorf(protocol.CodeUnauthorized, "%s", why))
}

func (c *Console) signInByLink(w http.ResponseWriter, r *http.Request) error {
	if token := access.FindByPass(c.Tokens, forLink, r.PathValue("pass"), time.Now()); token != nil {
		return admit(w, r, token)
	}
	if c.signedIn(r) != nil {
		return redirect(w, r, Path)
	}
	return refuseSignIn(w, r, "That link has expired, or is for another server. Sign in with a token.")
}

func (c *Console) signInByToken(w http.ResponseWriter, r *http.Request) error {
	if token := access.Find(c.Tokens, r.PostFormValue("token")); token != nil {
		return admit(w, r, token)
	}
	return refuseSignIn(w, r, "This server has no such token.")
}

func admit(w http.ResponseWriter, r *http.Request, token *access.Token) error {
	pass := cookie(r)
	pass.Value, pass.MaxAge = token.Pass(forCookie, time.Now().Add(cookieLife)), int(cookieLife.Seconds())
	http.SetCookie(w, pass)
	// A browser reads a backslash as a slash, so with dots before it a path could name another host.
	if next := r.FormValue("next"); strings.HasPrefix(next, Path) && !strings.Contains(next, `\`) && !strings.Contains(next, "/..") {
		return redirect(w, r, next)
	}
	return redirect(w, r, Path)
}

func signOut(w http.ResponseWriter, r *http.Request) error {
	gone := cookie(r)
	gone.MaxAge = -1
	http.SetCookie(w, gone)
	return redirect(w, r, link("signin"))
}
