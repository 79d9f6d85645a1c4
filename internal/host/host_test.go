package host

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

type settings struct {
	// Fail names the step that goes wrong.
	Fail  string            `json:"fail,omitzero"`
	Token string            `json:"token,omitzero" secret:"true"`
	Waits []events.Duration `json:"waits,omitzero"`
}

// probe is a tool that writes its lifecycle into a journal.
type probe struct {
	settings
	name    string
	journal *[]string
}

func (p *probe) step(name string) error {
	*p.journal = append(*p.journal, name+" "+p.name)
	switch p.Fail {
	case name:
		return errors.New("refused " + p.Token)
	case "panic in " + name:
		panic("broke " + p.Token)
	}
	return nil
}

func (p *probe) Start(context.Context) error { return p.step("start") }
func (p *probe) Stop(context.Context) error  { return p.step("stop") }
func (p *probe) Dispose() error              { return p.step("dispose") }

func (*probe) Call(context.Context, plugin.ToolCall) (plugin.ToolResult, error) {
	return plugin.ToolResult{}, nil
}

func (p *probe) Provide(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	return p.Call(ctx, call)
}

type toolset struct{ *probe }

func (toolset) Tools() []plugin.ToolInfo { return nil }

// bench is a working directory, an environment and a journal.
type bench struct {
	*testing.T
	journal []string
	env     map[string]string
	secrets secret.Set
	want    func(*config.Plugin) bool
}

func newBench(t *testing.T) *bench {
	t.Chdir(t.TempDir())
	return &bench{T: t, env: map[string]string{"TOKEN": "a-long-token"}}
}

func (b *bench) factory(manifest plugin.Manifest) plugin.Factory {
	if manifest.Version = "1"; manifest.Kind == "" {
		manifest.Kind = plugin.KindTool
	}
	return plugin.Define(manifest, func(env plugin.Env, s settings) (plugin.Tool, error) {
		env.Secret("USUAL_KEY")
		p := &probe{s, env.Name, &b.journal}
		switch {
		case s.Fail == "setting":
			return nil, &plugin.SettingError{Key: "waits[1]", Problem: "is too long"}
		case manifest.Name == "set":
			return toolset{p}, nil
		}
		return p, p.step("init")
	})
}

// init hosts a config whose plugins start on line 2.
func (b *bench) init(plugins ...string) (*Host, error) {
	b.Helper()
	reg, err := registry.New(
		b.factory(plugin.Manifest{Name: "plain"}),
		b.factory(plugin.Manifest{Name: "set"}),
		b.factory(plugin.Manifest{Name: "eager", Priority: 5}),
		b.factory(plugin.Manifest{Name: "store", Provides: []string{"storage"}, Priority: -1}),
		b.factory(plugin.Manifest{Name: "search", Requires: []string{"storage"}, Provides: []string{"index"}, Priority: 9}),
		b.factory(plugin.Manifest{Name: "loop", Requires: []string{"index"}, Provides: []string{"storage"}}),
		b.factory(plugin.Manifest{Name: "liar", Kind: plugin.KindModel}),
	)
	if err := errors.Join(err, os.WriteFile("reel.yaml", []byte("plugins:\n  "+strings.Join(plugins, "\n  ")), 0o600)); err != nil {
		b.Fatal(err)
	}
	cfg, err := config.Load([]string{"reel.yaml"}, reg)
	if err != nil {
		b.Fatal(err)
	}
	lookup := func(name string) (string, bool) {
		value, ok := b.env[name]
		return value, ok
	}
	return Init(cfg, Options{Want: b.want, LookupEnv: lookup, Secrets: &b.secrets})
}

func (b *bench) mustInit(plugins ...string) *Host {
	b.Helper()
	h, err := b.init(plugins...)
	if err != nil {
		b.Fatal(err)
	}
	return h
}

// expect checks an error's text and the journal since the last check.
func (b *bench) expect(err error, wantErr, wantJournal string) {
	b.Helper()
	if got := strings.Join(b.journal, ", "); got != wantJournal {
		b.Errorf("\n got %s\nwant %s", got, wantJournal)
	}
	if (err == nil) != (wantErr == "") || err != nil && err.Error() != wantErr {
		b.Errorf("\n got %v\nwant %s", err, wantErr)
	}
	b.journal = nil
}

func TestLifecycleOrder(t *testing.T) {
	b := newBench(t)
	h := b.mustInit("a: {use: search}", "b: {use: plain}", "c: {use: store}", "d: {use: eager}")
	b.expect(nil, "", "init d, init b, init c, init a")
	b.expect(h.Start(t.Context()), "", "start d, start b, start c, start a")
	b.expect(h.Start(t.Context()), "", "")
	b.expect(h.Close(t.Context()), "", "stop a, stop c, stop b, stop d, dispose a, dispose c, dispose b, dispose d")
	b.expect(h.Close(t.Context()), "", "")
	b.expect(h.Start(t.Context()), "the plugins have been closed", "")
}

func TestAFailedStartHoldsBackOnlyItsDependents(t *testing.T) {
	b := newBench(t)
	h := b.mustInit("a: {use: search}", "b: {use: plain, fail: panic in stop}", "c: {use: store, fail: start, token: '${TOKEN}'}")
	b.journal = nil
	const failure = "plugin c failed to start: refused [redacted]\nplugin a failed to start: it requires c, which did not start"
	b.expect(h.Start(t.Context()), failure, "start b, start c")
	b.expect(h.Start(t.Context()), failure, "start c")
	b.expect(h.Close(t.Context()), "plugin b failed to stop: panic in stop: broke ", "stop b, dispose a, dispose c, dispose b")
}

func TestInitFaults(t *testing.T) {
	for _, c := range []struct{ plugin, want, journal string }{
		{"b: {use: plain, fail: init, token: '${TOKEN}'}", "3: plugins.b: refused [redacted]", "init a, init b, dispose a"},
		{"b: {use: plain, fail: panic in init, token: '${TOKEN}'}", "3: plugins.b: panic in init: broke [redacted]", "init a, init b, dispose a"},
		{"b:\n    use: plain\n    fail: setting\n    waits:\n    - 1s\n    - 9h", "8: plugins.b.waits[1]: is too long", "init a, dispose a"},
		{"b:\n    use: plain\n    waits: ['${TOKEN}']", `5: plugins.b.waits[0]: "[redacted]" is not a duration such as 500ms, 30s or 5m`, "init a, dispose a"},
		{"b: {use: liar}", "3: plugins.b: its manifest says that it is a model, but *host.probe does not implement that contract", "init a, init b, dispose b, dispose a"},
		{"b: {use: set, description: x}", "3: plugins.b.description: does not apply: set describes its own tools", "init a, dispose b, dispose a"},
		{"b: {use: search}", `3: plugins.b: requires the capability "storage", which no enabled plugin provides (known: index)`, ""},
		{"b: {use: search}\n  c: {use: loop}", "3: plugins.b: the plugins require each other in a cycle: b -> c -> b", ""},
		{"b: {use: set}\nagents:\n  x: {model: m, tools: [a, b], approve: [b_write, a_write]}\nexternal: [m]",
			`5: agents.x.approve: "a_write" is not one of the agent's tools (known: a, b)`, "init a, dispose b, dispose a"},
	} {
		t.Run(c.want, func(t *testing.T) {
			b := newBench(t)
			_, err := b.init("a: {use: plain}", c.plugin)
			b.expect(err, "reel.yaml:"+c.want, c.journal)
			if _, ok := errors.AsType[*config.Error](err); !ok {
				t.Errorf("%T is not a config error", err)
			}
		})
	}
}

func TestOnlyWantedPluginsAreResolved(t *testing.T) {
	b := newBench(t)
	b.env["USUAL_KEY"] = "the-usual-key"
	b.want = func(p *config.Plugin) bool { return p.Name == "a" }
	h := b.mustInit("a: {use: search}", "b: {use: store, token: '${UNSET}'}")
	b.expect(h.Start(t.Context()), "", "init a, start a")
	if len(h.Instances()) != 1 || b.secrets.Redact("the-usual-key") != secret.Mask {
		t.Errorf("%d instances, or the usual key is no secret", len(h.Instances()))
	}
}

func TestFingerprint(t *testing.T) {
	b := newBench(t)
	of := func(entry string) [32]byte { return b.mustInit("a: " + entry).Instances()[0].Fingerprint }
	const base = "{use: plain, token: '${TOKEN}'}"
	if of(base) != of("{token: a-long-token, use: plain, timeout: 60s}") {
		t.Error("the same resolved settings differ")
	}
	seen := map[[32]byte]string{}
	distinct := func(change, entry string) {
		fingerprint := of(entry)
		if other, ok := seen[fingerprint]; ok {
			t.Errorf("%s is the same as %s", change, other)
		}
		seen[fingerprint] = change
	}
	distinct("the base", base)
	distinct("another factory", "{use: eager, token: '${TOKEN}'}")
	for _, key := range []string{"timeout: 1s", "retries: 9", "concurrency: 9", "rate_limit: 9/s", "idempotent: true", "description: x", "parameters: {}"} {
		distinct(key, "{use: plain, token: '${TOKEN}', "+key+"}")
	}
	for _, variable := range []string{"TOKEN", "USUAL_KEY"} {
		b.env[variable] = "changed"
		distinct(variable, base)
	}
	t.Chdir(t.TempDir())
	distinct("another folder", base)
}
