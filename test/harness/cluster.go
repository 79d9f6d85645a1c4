package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/reel/reel/internal/testenv"
)

// NATSBinary returns the path of a nats-server of the version that reel embeds, which the first call builds.
func NATSBinary(t testing.TB) string {
	t.Helper()
	path, err := buildNATS()
	must(t, err)
	return path
}

var buildNATS = sync.OnceValues(func() (string, error) {
	dir, err := makeBuildDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "nats-server")
	cmd := exec.Command("go", "build", "-ldflags=-w", "-o", path, "github.com/nats-io/nats-server/v2")
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build nats-server: %w\n%s", err, output)
	}
	return path, nil
})
