package config

import (
	"errors"
	"strings"
	"testing"
)

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("x-a: &a {b: [1, !!str 2, ? c : d]}\nplugins:\n  m:\n    <<: [*a]\n    use: llm\n    model: >\n      ${A:-${B}}\n")
	f.Add(nested)
	for settings := range secretCases {
		f.Add(modelWith(settings)["reel.yaml"])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			t.Skip("it would read this machine's files")
		}
		r := newReader()
		r.lookup = noVariables
		var cfg *Config
		err := r.add("reel.yaml", []byte(text))
		if err == nil {
			cfg, err = build(r, testRegistry)
		}
		if err != nil {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.File != "reel.yaml" {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		if shown := cfg.Show().Config; !shown.IsValid() {
			t.Fatalf("shown as %s", shown)
		}
		for _, p := range cfg.Plugins {
			if settings, err := p.Resolve(func(string) (string, bool) { return "1", true }, nil); err == nil && !settings.IsValid() {
				t.Fatalf("resolved to %s", settings)
			}
		}
	})
}
