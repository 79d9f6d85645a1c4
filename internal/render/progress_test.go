package render

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestProgressBar(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&out, 40, "session")
	p.Add(10)
	if got, want := p.bar(58, 5*time.Second), "██░░░░░░  25%  10 of 40 sessions, 15s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgressThroughFiles(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "cases.jsonl")
	if err := os.WriteFile(file, make([]byte, 200), 0o600); err != nil {
		t.Fatal(err)
	}
	for second, want := range map[string]string{file: "██░░░░░░  25%  1 case so far, 15s left", "-": "1 case so far", dir: "1 case so far"} {
		p := NewFileProgress(io.Discard, []string{file, second}, "case")
		p.AddSized(100)
		if got := p.bar(58, 5*time.Second); got != want {
			t.Errorf("with %s: got %q, want %q", second, got, want)
		}
	}
}
