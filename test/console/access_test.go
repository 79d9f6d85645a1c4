package console

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// visitor is a browser without the engine. It keeps cookies, and follows no redirect.
type visitor struct {
	t      *testing.T
	site   string
	client *http.Client
}

// visitAs signs in with a token's secret, unless that is "".
func visitAs(t *testing.T, server *harness.Server, secret string) *visitor {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	v := &visitor{t, server.URL, &http.Client{Jar: jar, Timeout: harness.Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	if secret != "" {
		v.expect(http.StatusSeeOther, http.MethodPost, "signin", "token="+secret)
	}
	return v
}

func (v *visitor) request(method, page, form string) *http.Response {
	v.t.Helper()
	request, _ := http.NewRequestWithContext(v.t.Context(), method, v.site+"/console/"+page, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	return response
}

func readAll(t *testing.T, response *http.Response) string {
	t.Helper()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

// expect returns a response's body or, for a redirect, where it leads.
func (v *visitor) expect(status int, method, page, form string) string {
	v.t.Helper()
	response := v.request(method, page, form)
	defer response.Body.Close()
	if response.StatusCode != status {
		v.t.Errorf("%s %s: status %d, want %d", method, page, response.StatusCode, status)
	}
	if to := response.Header.Get("Location"); to != "" {
		return to
	}
	return readAll(v.t, response)
}

func TestRolesAreThoseOfTheAPI(t *testing.T) {
	t.Parallel()
	server := harness.NewSite(t, "REEL_TOKENS=web client client-secret-0123\nbob operator operator-secret-0123\nann auditor auditor-secret-0123").Serve("-c", example("support"))
	server.Ask("s1", "Where is order 1042?")
	visitors := map[string]*visitor{}
	for _, role := range []string{"client", "operator", "auditor"} {
		visitors[role] = visitAs(t, server, role+"-secret-0123")
	}
	nobody := visitAs(t, server, "")
	for call, roles := range map[string]string{
		"GET sessions/s1": "client operator auditor", "GET sessions/s1/export": "client operator auditor", "GET chat/s1": "client operator auditor",
		"GET chat": "client operator", "GET sessions/s1/compare": "client operator auditor", "GET sessions/s1/data/context": "client operator auditor",
		"GET sessions": "operator auditor", "GET inbox": "operator auditor", "GET inbox/count": "operator auditor", "GET usage": "operator auditor",
		"GET workers": "operator auditor", "GET sessions/s1/data/request": "operator auditor",
		"POST sessions/s1/messages": "client operator", "POST sessions/s1/cancel": "client operator",
		"POST sessions/s1/judge": "operator", "POST sessions/s1/resolve": "operator", "POST sessions/s1/fork": "operator",
		"GET backtests": "auditor", "POST backtests": "auditor",
	} {
		method, page, _ := strings.Cut(call, " ")
		for role, v := range visitors {
			response := v.request(method, page, "")
			if response.Body.Close(); (response.StatusCode != http.StatusForbidden) != strings.Contains(roles, role) || response.StatusCode >= 500 {
				t.Errorf("%s as %s: status %d", call, role, response.StatusCode)
			}
		}
		if method == http.MethodPost {
			nobody.expect(http.StatusUnauthorized, method, page, "")
		} else if to := nobody.expect(http.StatusSeeOther, method, page, ""); to != "/console/signin?next="+url.QueryEscape("/console/"+page) {
			t.Errorf("%s sends a stranger to %s", call, to)
		}
	}

	visitors["client"].expect(http.StatusNoContent, http.MethodPost, "sessions/s2/messages", "content=one%0D%0Atwo")
	if e := server.Events("s2")[2]; e.Actor != "web" || e.Payload.(*events.UserMessage).Content != "one\ntwo" {
		t.Errorf("logged %s", e.Line)
	}
	if got, want := visitors["client"].expect(http.StatusOK, http.MethodGet, "sessions/s1/export", ""), server.Get("/v1/sessions/s1/events").Body; got != string(want) {
		t.Errorf("the export is\n%s", got)
	}
	if got, want := visitors["auditor"].expect(http.StatusOK, http.MethodGet, "sessions/s1/data/request?at=6", ""), server.Get("/v1/sessions/s1/requests/5").Body; got != string(want) {
		t.Errorf("the request's body is\n%s", got)
	}
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	server, replica := site.Serve("-c", example("team")), site.Serve("-c", example("team"), "gateway")
	if strings.Contains(server.Stderr(), harness.Token) {
		t.Error("the token is in the log")
	}

	// One gateway's link signs in at another.
	_, link, _ := strings.Cut(signInLink.FindString(server.Stderr()), "/console/")
	v := visitAs(t, replica, "")
	v.expect(http.StatusUnauthorized, http.MethodGet, link+"x", "")
	v.expect(http.StatusUnauthorized, http.MethodPost, "signin", "token=wrong")
	response := v.request(http.MethodGet, link, "")
	response.Body.Close()
	if c := response.Cookies()[0]; !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || strings.Contains(c.Value, harness.Token) {
		t.Errorf("the cookie is %s", c)
	}

	// Parents and children link to each other.
	server.Ask("trip", "Plan a trip to Lisbon")
	child := harness.Payloads[*events.ToolCall](server.Events("trip"))[0].Child
	if !strings.Contains(v.expect(http.StatusOK, http.MethodGet, "sessions/trip", ""), `href="/console/sessions/`+child+`"`) ||
		!strings.Contains(v.expect(http.StatusOK, http.MethodGet, "sessions?parent=trip", ""), "session-"+child) ||
		!strings.Contains(v.expect(http.StatusOK, http.MethodGet, "sessions/"+child, ""), "Child of trip") {
		t.Error("a link is missing")
	}
	if !strings.Contains(v.expect(http.StatusOK, http.MethodGet, "sessions?text=trip:5", ""), `href="/console/sessions/trip?at=5"`) {
		t.Error("a search for an event's id does not lead to it")
	}

	v.expect(http.StatusSeeOther, http.MethodPost, "signout", "")
	v.expect(http.StatusSeeOther, http.MethodGet, "sessions", "")
	for next, want := range map[string]string{
		"/console/sessions/trip?at=5": "/console/sessions/trip?at=5", "//example.com/console/": "/console/", `/console/../\example.com`: "/console/",
	} {
		if to := v.expect(http.StatusSeeOther, http.MethodPost, "signin", "token="+harness.Token+"&next="+url.QueryEscape(next)); to != want {
			t.Errorf("signing in for %s leads to %s", next, to)
		}
	}
}

func TestAFormIsOfferedOnlyIfItWouldWork(t *testing.T) {
	t.Parallel()
	server := harness.NewSite(t, "REEL_TOKENS=ann auditor auditor-secret-0123").Serve("-c", example("team"))
	server.Ask("s1", "Hello")
	auditor := visitAs(t, server, "auditor-secret-0123")
	if page := auditor.expect(http.StatusOK, http.MethodGet, "sessions/s1?tab=fork", ""); !strings.Contains(page, "Only an operator can fork.") {
		t.Errorf("an auditor is offered a fork:\n%s", page)
	}
	_, changes, _ := strings.Cut(auditor.expect(http.StatusOK, http.MethodGet, "backtests", ""), `placeholder="agents:`)
	changes, _, _ = strings.Cut(changes, `"`)
	if page := auditor.expect(http.StatusOK, http.MethodPost, "backtests", "changes="+url.QueryEscape("agents:"+changes)); !strings.Contains(page, "would change") {
		t.Errorf("the example %q gives:\n%s", changes, page)
	}
}
