package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reel/reel/internal/access"
)

func TestAWrongBaseURLIsToldTheRightPath(t *testing.T) {
	const token = "a-secret-for-the-test"
	handler := (&Gateway{Tokens: []access.Token{access.RootToken(token)}}).Handler()
	for call, want := range map[string]string{
		"POST /chat/completions":       "the path is /v1/chat/completions,",
		"POST /v1/v1/chat/completions": "the path is /v1/chat/completions,",
		"GET /api/v1/models":           "the path is /v1/models,",
		"GET /sessions/s1":             "the path is /v1/sessions/s1,",
		"GET /favicon.ico":             `there is no GET /favicon.ico"`,
	} {
		method, path, _ := strings.Cut(call, " ")
		w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
		if strings.HasPrefix(path, "/v1/") {
			r.Header.Set("Authorization", "Bearer "+token)
		}
		if handler.ServeHTTP(w, r); w.Code != http.StatusNotFound || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: got %d %s", call, w.Code, w.Body)
		}
	}
}
