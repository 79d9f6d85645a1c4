package config

import (
	"encoding/json/jsontext"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

type testSettings struct {
	Model   string            `json:"model,omitzero"`
	APIKey  string            `json:"api_key,omitzero" secret:"true"`
	URL     string            `json:"url,omitzero"`
	Stream  *bool             `json:"stream,omitzero"`
	Count   int               `json:"count,omitzero"`
	Ratio   float64           `json:"ratio,omitzero"`
	Delay   events.Duration   `json:"delay,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	Headers map[string]string `json:"headers,omitzero" secret:"true"`
	Data    jsontext.Value    `json:"data,omitzero"`
}

func define[S any](name string, kind plugin.Kind) plugin.Factory {
	return plugin.Define(plugin.Manifest{Name: name, Version: "1", Kind: kind}, func(plugin.Env, S) (int, error) { return 0, nil })
}

var testRegistry = func() *registry.Registry {
	written := define[jsontext.Value]("written", plugin.KindTool)
	written.Manifest.Schema = jsontext.Value(`{"type":"object","properties":{"mode":{"type":"string","enum":["fast","slow"]}}}`)
	reg, err := registry.New(
		define[testSettings]("llm", plugin.KindModel),
		define[testSettings]("anthropic", plugin.KindModel),
		define[testSettings]("deepseek", plugin.KindModel),
		define[testSettings]("tool", plugin.KindTool),
		define[testSettings]("react", plugin.KindStrategy),
		define[struct {
			URL string `json:"url"`
		}]("http", plugin.KindTool),
		written,
	)
	if err != nil {
		panic(err)
	}
	return reg
}()

// files maps names to contents.
type files map[string]string

// load writes the files into a new working directory and loads paths, or reel.yaml.
func (f files) load(t *testing.T, paths ...string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range f {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if len(paths) == 0 {
		paths = []string{"reel.yaml"}
	}
	return Load(paths, testRegistry)
}

func (f files) mustLoad(t *testing.T, paths ...string) *Config {
	t.Helper()
	cfg, err := f.load(t, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// modelWith is a config whose plugin "m" has these settings, from line 4 on.
func modelWith(settings string) files {
	return files{"reel.yaml": "plugins:\n  m:\n    use: llm\n    " + strings.ReplaceAll(settings, "\n", "\n    ") + "\n"}
}

type environment map[string]string

func (e environment) lookup(name string) (string, bool) {
	value, ok := e[name]
	return value, ok
}

func resolved(t *testing.T, p *Plugin, env environment) string {
	t.Helper()
	settings, err := p.Resolve(env.lookup, nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(settings)
}

// wantFault checks that err is an Error whose text starts with want.
func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("\n got %v\nwant %s", err, want)
	}
}
