package gateway

import (
	"net/http"
	"strings"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/pkg/protocol"
)

// authorize checks that a request's token has one of the roles, and returns the name to log as the actor.
func (g *Gateway) authorize(r *http.Request, roles access.Roles) (actor string, err error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token := access.Find(g.Tokens, secret)
	if token == nil || !strings.EqualFold(scheme, "Bearer") {
		return "", protocol.Errorf(protocol.CodeUnauthorized, "this call needs the header Authorization: Bearer TOKEN, with a valid token")
	}
	return token.Name, token.Permits(roles)
}
