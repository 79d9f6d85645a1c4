package registry

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func factory(name string) plugin.Factory {
	type settings struct {
		Token string `json:"token" secret:"true"`
	}
	manifest := plugin.Manifest{Name: name, Version: "1", Kind: plugin.KindTool, Subscribes: []events.Type{"*", events.TypeTurnEnd}}
	return plugin.Define(manifest, func(plugin.Env, settings) (int, error) { return 0, nil })
}

func TestManifestsAreSortedAndHaveSchemas(t *testing.T) {
	r, err := New(factory("b"), factory("a"))
	if err != nil {
		t.Fatal(err)
	}
	manifests := r.Manifests()
	if len(manifests) != 2 || manifests[0].Name != "a" || !strings.Contains(string(manifests[1].Schema), `"token":{"type":"string","writeOnly":true}`) {
		t.Fatalf("%s", manifests[1].Schema)
	}
	if found, ok := r.Lookup("b"); !ok || found.Manifest.Name != "b" {
		t.Error("b is not found")
	}
	if _, ok := r.Lookup("c"); ok {
		t.Error("c is found")
	}
}

func TestNewRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*plugin.Factory){
		`"first" is registered twice`: func(f *plugin.Factory) { f.Manifest.Name = "first" },
		`"a.b" is not allowed`:        func(f *plugin.Factory) { f.Manifest.Name = "a.b" },
		`did you mean "tool"`:         func(f *plugin.Factory) { f.Manifest.Kind = "tools" },
		`did you mean "tool_result"`:  func(f *plugin.Factory) { f.Manifest.Subscribes = []events.Type{"tool_reslut"} },
		"no version":                  func(f *plugin.Factory) { f.Manifest.Version = "" },
		"no New":                      func(f *plugin.Factory) { f.New = nil },
		"capability with no name":     func(f *plugin.Factory) { f.Manifest.Requires = []string{""} },
		"schema is not JSON":          func(f *plugin.Factory) { f.Manifest.Schema = []byte("{") },
	} {
		bad := factory("second")
		spoil(&bad)
		if _, err := New(factory("first"), bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
