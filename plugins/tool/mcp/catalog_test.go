package mcp

import (
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/plugin"
)

func TestNamesAreValidDistinctAndStable(t *testing.T) {
	long := strings.Repeat("x", 127)
	// A tool may even be named what another's hash gives.
	hashed := slices.Collect(maps.Keys(rename("t", []string{long + "a"})))[0][len("t_"):]
	var listed []*sdk.Tool
	for _, name := range []string{"docs.create", "docs/create", "docs_create", "a.b", "größe", long + "a", long + "b", hashed} {
		listed = append(listed, &sdk.Tool{Name: name})
	}
	c, _ := newCatalog("t", settings{}, listed)
	if len(c.tools) != len(listed) || c.original["t_docs_create"] != "docs_create" || c.original["t_a_b"] != "a.b" {
		t.Errorf("got %v", c.original)
	}
	for _, tool := range c.tools {
		if !regexp.MustCompile(`^t_[a-zA-Z0-9_-]{1,62}$`).MatchString(tool.Name) {
			t.Errorf("providers refuse %q", tool.Name)
		}
	}
	slices.Reverse(listed)
	if again, _ := newCatalog("t", settings{}, listed); !reflect.DeepEqual(again, c) {
		t.Errorf("the server's order changed the catalog: %v", again.original)
	}
}

func TestToolsAreUnsafeUnlessSettingsSayOtherwise(t *testing.T) {
	listed := []*sdk.Tool{
		{Name: "get", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		{Name: "put", Annotations: &sdk.ToolAnnotations{IdempotentHint: true}},
		{Name: "send.now"},
	}
	for want, s := range map[string]settings{
		"t_get t_put t_send_now":   {},
		"t_get* t_put* t_send_now": {TrustHints: true},
		"t_get t_put t_send_now*":  {IdempotentTools: []string{"send.now"}},
		"t_put":                    {Only: []string{"put"}},
		"":                         {Only: []string{}},
	} {
		if c, _ := newCatalog("t", s, listed); names(c.tools) != want {
			t.Errorf("%+v: got %s", s, names(c.tools))
		}
	}
}

func TestMisspeltToolIsLogged(t *testing.T) {
	s := self(t, "refuses")
	s.Only = []string{"say", "sya"}
	configure(t, s).start().awaitLog("tools=[sya]")
}

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, key := range map[string]string{
		`{}`: "command", `{"command":["x"],"url":"http://a"}`: "command", `{"command":[]}`: "command", `{"url":"a"}`: "url",
		`{"url":"http://a","env":{"A":"b"}}`: "env", `{"command":["x"],"headers":{"A":"b"}}`: "headers",
	} {
		_, err := Factory().New(plugin.Env{}, []byte(settings))
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || bad.Key != key {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
