package plugindir

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
)

const goodManifest = `{
  "name": "shop",
  "version": "1",
  "kind": "tool",
  "command": ["./run"]
}
`

func TestManifestFaults(t *testing.T) {
	const kind = `"kind": "tool",`
	for _, c := range []struct{ old, new, want string }{
		{`"version"`, `"versions"`, `m.json:3: versions: unknown key (did you mean "version"?)`},
		{`"command"`, `"comand"`, `m.json:5: comand: unknown key (did you mean "command"?)`},
		{`"1"`, `1`, `m.json:3: version: must be a string`},
		{`"version": "1",`, ``, `m.json:1: version: its manifest has no version`},
		{`"shop"`, `"my shop"`, `m.json:2: name: the name "my shop" is not allowed`},
		{`"tool"`, `"tol"`, `m.json:4: kind: kind "tol" is unknown (did you mean "tool"?)`},
		{`["./run"]`, `"./run"`, `m.json:5: command: must be a list`},
		{`["./run"]`, "[\"./run\",\n 7]", `m.json:6: command.1: must be a string`},
		{`["./run"]`, `[]`, `m.json:5: command: name a program`},
		{`["./run"]`, `["./run"],`, `m.json:5: not valid JSON`},
		{kind, kind + kind, `m.json:4: not valid JSON: duplicate`},
		{kind, kind + `"subscribes": ["turn_ended"],`, `m.json:4: subscribes: it subscribes to the unknown event type "turn_ended" (did you mean "turn_end"?)`},
		{kind, kind + `"idempotent": ["charge"],`, `m.json:4: idempotent: it does not provide the capability "charge"`},
		{kind, kind + "\"config_schema\": {\n\"type\": \"thing\"},", `m.json:5: config_schema.type: not valid in a JSON Schema`},
		{goodManifest, `[]`, `m.json:1: must be an object`},
		{goodManifest, ``, `m.json:1: not valid JSON`},
		{goodManifest, strings.Repeat(" ", maxManifest+1), `m.json: a manifest may have 1 MiB`},
	} {
		clean := strings.Replace(goodManifest, c.old, c.new, 1)
		for _, text := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")} {
			if _, fault := build(source{"m.json", []byte(text)}, ""); fault == nil || !strings.HasPrefix(fault.Error(), c.want) {
				t.Errorf("got %v, want %s", fault, c.want)
			}
		}
	}
}

func TestInitChecksTheCommandAndRunsNothing(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string, mode os.FileMode) {
		_ = os.Remove(filepath.Join(dir, name))
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	write(ManifestName, "\uFEFF"+strings.Replace(goodManifest, "\n", "\"subscribes\": [\"billing.charged\"],\r\n", 1), 0o600)
	p, fault := Load(dir)
	if fault != nil {
		t.Fatal(fault)
	}
	refused := func(why string) {
		if _, err := p.New(plugin.Env{}, nil); err == nil || !strings.Contains(err.Error(), "manifest.json:5: command: ") || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %s", err, why)
		}
	}
	refused("no such file")
	write("run", "", 0o600)
	refused("permission denied")
	write("run", "#!/bin/sh\ntouch ran\n", 0o700)
	if _, err := p.New(plugin.Env{}, nil); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("init ran the command")
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(goodManifest))
	f.Add([]byte(`{"name":"a","version":"1","kind":"model","command":["x"],"priority":1,"provides":["p"],"config_schema":{"properties":{"a/b":{"type":7}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, fault := build(source{"m.json", text}, "")
		if fault == nil && (p.Manifest.Name == "" || kinds[p.Manifest.Kind] == nil) {
			t.Errorf("accepted %+v", p.Manifest)
		}
		if fault != nil && (fault.Problem == "" || fault.Line > 1+bytes.Count(text, []byte("\n"))) {
			t.Errorf("got %+v", fault)
		}
	})
}
