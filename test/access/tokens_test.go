package access_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

var example = filepath.Join(testenv.Root(), "examples", "support", "reel.yaml")

func bearer(role string) string { return "Authorization: Bearer secret-of-the-" + role }

func TestRoles(t *testing.T) {
	site := harness.NewSite(t, "REEL_TOKENS=shop client secret-of-the-client", "REEL_TOKENS_FILE=tokens")
	site.Write("tokens", "ann operator secret-of-the-operator\nbob auditor secret-of-the-auditor\n")
	api := site.Serve("-c", example)

	api.Ask("s", "refund 1043", bearer("client"))
	api.Post("/v1/sessions/s/approve?wait=true", "", bearer("operator")).Expect(http.StatusOK)
	var actors []string
	for _, record := range api.Events("s") {
		switch record.Payload.(type) {
		case *events.UserMessage, *events.Approval:
			actors = append(actors, record.Actor)
		}
	}
	if !slices.Equal(actors, []string{"shop", "ann"}) {
		t.Errorf("the actors are %q", actors)
	}

	for call, needs := range map[string]string{
		"GET /v1/sessions":             "operator or auditor",
		"GET /v1/sessions/s":           "client or operator or auditor",
		"GET /v1/sessions/s/events":    "client or operator or auditor",
		"POST /v1/sessions/s/messages": "client or operator",
		"POST /v1/sessions/s/cancel":   "client or operator",
		"POST /v1/sessions/s/approve":  "operator",
		"POST /v1/sessions/s/deny":     "operator",
		"POST /v1/sessions/s/resolve":  "operator",
		"POST /v1/sessions/s/replay":   "auditor",
	} {
		try := func(headers ...string) harness.Response {
			method, path, _ := strings.Cut(call, " ")
			response, err := api.Try(t.Context(), method, path, "", headers...)
			must(t, err)
			return response
		}
		refused := func(r harness.Response) bool {
			return r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden
		}
		for _, role := range []string{"client", "operator", "auditor"} {
			response := try(bearer(role))
			if allowed := strings.Contains(needs, role); allowed == refused(response) ||
				!allowed && !strings.Contains(string(response.Expect(http.StatusForbidden).Body), "needs the role "+needs+",") {
				t.Errorf("%s as %s: %d %s", call, role, response.Status, response.Body)
			}
		}
		if refused(try()) {
			t.Errorf("%s refuses REEL_TOKEN", call)
		}
		try(bearer("stranger")).Expect(http.StatusUnauthorized)
		try("Authorization: Bearer").Expect(http.StatusUnauthorized)
	}
}

func TestABadTokenFileStopsTheGateway(t *testing.T) {
	site := harness.NewSite(t, "REEL_TOKENS_FILE=tokens")
	site.Write("tokens", "\nann secret-of-the-operator operator\n")
	said := site.Run("serve", "gateway", "-c", example, "--listen", "127.0.0.1:0").Expect(2).Stderr
	if !strings.Contains(said, "REEL_TOKENS_FILE: line 2") || strings.Contains(said, "secret-of") {
		t.Errorf("it said: %s", said)
	}
}
