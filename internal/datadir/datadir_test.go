package datadir_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/datadir"
)

func TestRacingCallersAgreeOnOnePrivateSecret(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	tokens := make([]string, 16)
	var all sync.WaitGroup
	for i := range tokens {
		all.Go(func() { tokens[i], _ = datadir.Secret(dir, "token") })
	}
	if all.Wait(); len(tokens[0]) < 20 || len(slices.Compact(tokens)) != 1 {
		t.Errorf("got %q", tokens)
	}
	for name, want := range map[string]os.FileMode{".": 0o700, "token": 0o600, ".gitignore": 0o600} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("drafts were left behind: %v", files)
	}
}

func TestAnEmptySecretIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "token"), []byte("\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if token, err := datadir.Secret(dir, "token"); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("got %q, %v", token, err)
	}
}
