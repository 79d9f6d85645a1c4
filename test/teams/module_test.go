package teams_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

// buildModule builds the Go example as a module outside the repository, and lists the packages that it links.
func buildModule(t *testing.T) (binary, packages string) {
	const reel = "github.com/reel/reel"
	dir := t.TempDir()
	// Starting from reel's own requirements keeps the build off the network.
	for _, name := range []string{"go.mod", "go.sum", "examples/workers/go/main.go"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, filepath.Base(name)), text, 0o600))
	}
	run := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
		return string(output)
	}
	run("mod", "edit", "-module=example.com/team", "-require="+reel+"@v0.0.0", "-replace="+reel+"="+testenv.Root())
	run("build", "-ldflags=-w", "-o", "team")
	return filepath.Join(dir, "team"), run("list", "-deps")
}

func TestAGoModuleOutsideTheRepository(t *testing.T) {
	t.Parallel()
	binary, packages := buildModule(t)
	for _, heavy := range []string{"nats-server", "pebble"} {
		if strings.Contains(packages, heavy) {
			t.Errorf("a team's worker links %s", heavy)
		}
	}
	const message = `call count_words {"text":"one two three"}`

	t.Run("adds a tool to a running fleet", func(t *testing.T) {
		t.Parallel()
		f := newFleet(t, "count_words")
		server := f.Launch()
		team := f.StartCommand(exec.Command(binary))
		server.AwaitReady()
		expectReply(t, server.API, "s", message, "3")
		expectReply(t, server.API, "s", `call count_words {"text":7}`, "text")
		team.Stop()
		f.Audit()
	})

	t.Run("follows a data directory from host to host", func(t *testing.T) {
		t.Parallel()
		site := harness.NewSite(t)
		site.Write("reel.yaml", configWith(t, "count_words"))
		team := site.StartCommand(exec.Command(binary))
		team.AwaitLog("waiting for NATS", 1)
		killed := site.Serve()
		expectReply(t, killed.API, "first", message, "3")
		killed.Kill()
		expectReply(t, site.Serve().API, "second", message, "3")
		team.Stop()
		site.Audit()
	})
}
