// Package harness tests the real reel binary from outside: it runs reel processes in a scratch
// folder, beside mock models and tools on loopback ports, and ends them all with the test.
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//
//	func TestGreeting(t *testing.T) {
//		site := harness.NewSite(t)
//		site.Configure(harness.NewProvider(t, harness.Obey))
//		turn := site.Serve().Ask("s1", "hello")
//		...
//	}
package harness

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/reel/reel/internal/testenv"
)

var buildDir string

var makeBuildDir = sync.OnceValues(func() (_ string, err error) {
	buildDir, err = os.MkdirTemp("", "reel-build")
	return buildDir, err
})

// Main runs a package's tests, and then removes the binary. Call it from TestMain.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; -parallel still overrides it
	m.Run()
	_ = os.RemoveAll(buildDir)
}

// Binary returns the path of reel, which the first call builds: with the race detector if the tests have it.
// REEL_TEST_BINARY names a binary to test instead.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Race reports whether the tests run under the race detector.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var build = sync.OnceValues(func() (_ string, err error) {
	if path := os.Getenv("REEL_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	if _, err = makeBuildDir(); err != nil {
		return "", err
	}
	// "go test" keeps a result until a folder that the test has read changes.
	for _, dir := range []string{"cmd", "internal", "pkg", "plugins", "services"} {
		_ = filepath.WalkDir(filepath.Join(testenv.Root(), dir), func(string, fs.DirEntry, error) error { return nil })
	}
	path := filepath.Join(buildDir, "reel")
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", Race()), "-ldflags=-w", "-o", path, "./cmd/reel")
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build reel: %w\n%s", err, output)
	}
	return path, nil
})
