package jsonl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/observer/jsonl"
)

func TestOnlyAnEventThatWasCutShortIsDropped(t *testing.T) {
	const event = `{"v":1,"seq":2}`
	for before, kept := range map[string]string{
		"":                              "",
		"{\"v\":1}\n":                   "{\"v\":1}\n",
		`{"v":1}`:                       "{\"v\":1}\n",
		"{\"v\":1}\n{\"v":               "{\"v\":1}\n",
		`{"v":1,"x":"` + long():         "",
		"a\n" + `{"v":1,"x":"` + long(): "a\n",
		"my own notes":                  "my own notes\n",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "events.jsonl")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		sink, err := jsonl.Factory().New(plugin.Env{Dir: dir}, []byte(`{"path":"events.jsonl"}`))
		if err != nil {
			t.Fatal(err)
		}
		err = sink.(plugin.Observer).Observe(t.Context(), []events.Record{{Line: []byte(event)}})
		if got, _ := os.ReadFile(path); err != nil || string(got) != kept+event+"\n" {
			t.Errorf("after %.30q: got %.60q, %v", before, got, err)
		}
	}
}

func long() string { return strings.Repeat("x", 100_000) }
