package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/pkg/protocol"
)

// notFound answers what matches none of a mux's routes, and names the call that a wrong base URL was meant for.
func (g *Gateway) notFound(mux *http.ServeMux) http.HandlerFunc {
	routes := g.routes()
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		var unauthorized error
		if strings.HasPrefix(r.URL.Path, "/v1/") {
			_, unauthorized = g.authorize(r, access.AllRoles)
		}
		message := fmt.Sprintf("there is no %s %.200s", r.Method, r.URL.EscapedPath())
		meant, pattern := underV1(mux, r)
		i := slices.IndexFunc(routes, func(route route) bool { return route.pattern == pattern })
		if i >= 0 {
			message += fmt.Sprintf("; the path is %.200s, so a client's base URL must be the gateway's address and /v1", meant.EscapedPath())
		}
		g.fail(w, r, cmp.Or(unauthorized, protocol.Errorf(protocol.CodeNotFound, "%s", message)), i >= 0 && routes[i].openAI)
	}
}

// underV1 looks for a route that has the request's path under /v1, in place of its first few parts or none.
func underV1(mux *http.ServeMux, r *http.Request) (meant *url.URL, pattern string) {
	rest := strings.TrimPrefix(r.URL.Path, "/")
	for range 4 {
		meant = &url.URL{Path: "/v1/" + rest}
		if _, pattern = mux.Handler(&http.Request{Method: r.Method, URL: meant}); pattern != "/" {
			return meant, pattern
		}
		_, rest, _ = strings.Cut(rest, "/")
	}
	return nil, ""
}
