package api

import (
	"net/http"
	"testing"
)

func TestAQueryThatWouldBeMisreadIsRefused(t *testing.T) {
	s := newSite(t)
	s.do("POST /v1/sessions/s/messages?wait=true", `{"content": "hi", "user": "ann"}`).want(t, http.StatusOK)
	for query, want := range map[string]string{
		"sessions?user=":             "is empty",
		"usage?user=":                "is empty",
		"sessions/s?wait":            "is empty",
		"sessions?user=ann&user=bob": "more than once",
		"sessions?text=%ff":          "not UTF-8",
	} {
		s.do("GET /v1/"+query, "").want(t, http.StatusBadRequest, want)
	}
	s.do("GET /v1/sessions?after=", "").want(t, http.StatusOK, `"ann"`)
	s.do("GET /v1/usage?by=user&by=day", "").want(t, http.StatusOK, `"ann"`)
}

func TestOnlyAMessageHasATurn(t *testing.T) {
	s := newSite(t)
	s.do("POST /v1/sessions/s/messages?wait=true", `{"content": "hi"}`).want(t, http.StatusOK, `"message":3`)
	s.do("GET /v1/sessions/s?message=3", "").want(t, http.StatusOK, "completed")
	s.do("GET /v1/sessions/s?message=2", "").want(t, http.StatusNotFound, "no turn")
}
