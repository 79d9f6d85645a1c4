package gateway

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/reel/reel/pkg/protocol"
)

// authenticate returns the name to log as the actor of a request's inputs.
func (g *Gateway) authenticate(r *http.Request) (actor string, err error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if g.Token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) != 1 {
		return "", protocol.Errorf(protocol.CodeUnauthorized, "this call needs the header Authorization: Bearer TOKEN, with a valid token")
	}
	return "api", nil
}
