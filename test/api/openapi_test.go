package api

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/reel/reel/internal/openapi"
	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/pkg/schema"
)

// readDocument returns the served document, changed so that a member which it does not mention is a fault.
func readDocument(t *testing.T, api http.Handler) (document openapi.Document) {
	request, response := httptest.NewRequest(http.MethodGet, "/v1/openapi.json", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	api.ServeHTTP(response, request)
	must(t, json.Unmarshal(response.Body.Bytes(), &document, json.RejectUnknownMembers(true)))
	for _, s := range document.Components.Schemas {
		if s.Type == "object" {
			s.AdditionalProperties = &openapi.Schema{Not: &openapi.Schema{}}
		}
	}
	return document
}

// conforming fails the test for each response that the document does not describe. The tap sees what is sent.
func conforming(t *testing.T, api http.Handler, tap func([]byte)) http.Handler {
	document := readDocument(t, api)
	components, err := json.Marshal(document.Components, json.Deterministic(true))
	must(t, err)
	fits := func(s *openapi.Schema, value []byte) error {
		own, _ := json.Marshal(s)
		compiled, err := schema.Cached(fmt.Appendf(nil, `{"allOf":[%s],"components":%s}`, own, components))
		if err != nil {
			return err
		}
		return compiled.Check(value)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := &copying{ResponseWriter: w, tap: tap}
		api.ServeHTTP(sent, r)
		method, path, _ := strings.Cut(r.Pattern, " ")
		operation := document.Paths[path][strings.ToLower(method)]
		if operation == nil {
			return
		}
		mediaType, _, _ := mime.ParseMediaType(w.Header().Get("Content-Type"))
		status := strconv.Itoa(sent.Status())
		if sent.Status() >= http.StatusBadRequest {
			status = "default"
		}
		media, described := operation.Responses[status].Content[mediaType]
		if !described {
			t.Errorf("%s: the document has no %s response of the type %s", r.Pattern, status, mediaType)
			return
		}
		for _, value := range values(mediaType, sent.body.Bytes()) {
			if err := fits(cmp.Or(media.Item, media.Schema), value); err != nil {
				t.Errorf("%s: %s does not fit the document: %v", r.Pattern, value, err)
			}
		}
	})
}

var dataLine = regexp.MustCompile(`(?m)^(?:data: )?(\{.*)$`)

// values returns the JSON values in a body.
func values(mediaType string, body []byte) (all [][]byte) {
	if mediaType == "application/json" {
		return [][]byte{body}
	}
	for _, match := range dataLine.FindAllSubmatch(body, -1) {
		all = append(all, match[1])
	}
	return all
}

type copying struct {
	telemetry.StatusWriter
	body bytes.Buffer
	tap  func([]byte)
}

func (c *copying) Write(p []byte) (int, error) {
	c.body.Write(p)
	c.tap(p)
	return c.StatusWriter.Write(p)
}

func TestEveryDocumentedCallIsServedAndGuarded(t *testing.T) {
	s := newSite(t)
	document := readDocument(t, s.server.Config.Handler)
	if len(document.Paths) < 20 {
		t.Fatalf("the document has %d paths", len(document.Paths))
	}
	names := map[string]bool{}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			call := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
			s.do(call, "", "Authorization: Bearer wrong").want(t, http.StatusUnauthorized)
			s.do(call+"?nonsense=1", "").want(t, http.StatusBadRequest, "no parameter")
			inPath := 0
			for _, p := range operation.Parameters {
				if p.In == "path" {
					inPath++
				}
			}
			if names[operation.ID] || len(operation.Security) == 0 || inPath != strings.Count(path, "{") {
				t.Errorf("%s needs a name of its own, roles, and each parameter of its path: %+v", call, operation)
			}
			names[operation.ID] = true
		}
	}
}

func TestACallRefusesTheParametersOfOthers(t *testing.T) {
	s := newSite(t)
	s.do("GET /v1/sessions?by=user", "").want(t, http.StatusBadRequest, `no parameter \"by\"`)
	s.do("GET /v1/sessions?user=a;b", "").want(t, http.StatusBadRequest, "cannot be read")
	s.do("GET /v1/usage?format=xml", "").want(t, http.StatusBadRequest, "json or csv")
	s.do("GET /v1/usage?by=user&format=csv", "").want(t, http.StatusOK, "user,")
}

func TestTheDocumentSaysWhatABodyNeeds(t *testing.T) {
	s := newSite(t)
	document := readDocument(t, s.server.Config.Handler)
	for path, operations := range document.Paths {
		if post := operations["post"]; post != nil && post.Body != nil {
			status := http.StatusNotFound // it got as far as the session
			if post.Body.Required {
				status = http.StatusBadRequest
			}
			s.do("POST "+strings.ReplaceAll(path, "{id}", "nobody"), "").want(t, status)
		}
	}
	if got := fmt.Sprint(document.Components.Schemas["ResolveRequest"].Properties["outcome"].Enum); got != "[succeeded failed]" {
		t.Errorf("the outcomes are %s", got)
	}
}
