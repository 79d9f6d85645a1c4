package plugins_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/plugins"
)

func TestAPolicyOnAMisspeltToolIsRefused(t *testing.T) {
	factories, err := registry.New(plugins.BuiltIn()...)
	if err != nil {
		t.Fatal(err)
	}
	for tool, want := range map[string]string{"refund": "", "files_write": "", "ref*": "", "refnud": `did you mean "refund"`, "refund_all": "there is no tool"} {
		path := filepath.Join(t.TempDir(), "reel.yaml")
		text := `
plugins:
  model: {use: openai}
  refund: {use: http, url: "http://127.0.0.1:1"}
  files: {use: mcp, command: [absent]}
  rules: {use: policy, rules: [{tools: ["` + tool + `"], action: deny}]}
agents: {default: {model: model, tools: [refund, files], hooks: [rules]}}`
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Load([]string{path}, factories); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("a rule on %s: %v", tool, err)
		}
	}
}
