package deploy_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

// Tilt exits with 0 for an image that nothing uses or a dependency that does not exist, so its result is checked.
func TestTiltEvaluatesTheTiltfile(t *testing.T) {
	testenv.Program(t, "kubectl")
	site := harness.NewSite(t, "TILT_DISABLE_ANALYTICS=1", "DO_NOT_TRACK=1")
	site.Write("kubeconfig", "")
	site.Env = append(site.Env, "KUBECONFIG="+site.Path("kubeconfig"), "DOCKER_HOST=unix://"+site.Path("none.sock"), "REEL_TILT_SECRETS="+site.Path("secrets"))
	type manifest struct {
		Name                 string
		ResourceDependencies []string
		ImageTargets         []struct {
			Selector       string `json:"selector"`
			LiveUpdateSpec struct {
				Syncs []struct{} `json:"syncs"`
				Execs []struct{} `json:"execs"`
			}
		}
	}
	var result struct{ Manifests []manifest }
	start(t, site, "tilt", "alpha", "tiltfile-result", "--file", repo("Tiltfile")).Wait().Expect(0).Decode(&result)

	manifests := map[string]manifest{}
	for _, m := range result.Manifests {
		manifests[m.Name] = m
	}
	for _, name := range []string{"compile", "nats", "jaeger"} {
		if manifests[name].Name == "" {
			t.Errorf("there is no resource %s", name)
		}
	}
	for _, service := range node.Services {
		m := manifests[service]
		if !slices.Equal(m.ResourceDependencies, []string{"compile", "nats"}) || len(m.ImageTargets) != 1 || m.ImageTargets[0].Selector != "reel" ||
			len(m.ImageTargets[0].LiveUpdateSpec.Syncs) != 1 || len(m.ImageTargets[0].LiveUpdateSpec.Execs) != 1 {
			t.Errorf("%s is %+v", service, m)
		}
	}
}

func TestReloadDrainsAndRestarts(t *testing.T) {
	process := start(t, harness.NewSite(t), repo("deploy/tilt/reload"), harness.Binary(t), "serve", "kernel", "--listen", "127.0.0.1:0")
	process.AwaitLog("serving", 1)
	process.Signal(syscall.SIGUSR1)
	process.AwaitLog("serving", 2)
	if process.Stop(); strings.Count(process.Stderr(), "draining") != 2 {
		t.Error("it did not drain each time")
	}
}

func TestTheBuildContextHoldsEveryPackage(t *testing.T) {
	ignore, err := os.ReadFile(repo(".dockerignore"))
	must(t, err)
	dirs, err := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", repo("cmd/reel")).Output()
	must(t, err)
	for dir := range strings.Lines(string(dirs)) {
		if top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(dir), repo("")+"/"), "/"); !strings.Contains(string(ignore), "\n!"+top+"\n") {
			t.Errorf(".dockerignore leaves out %s", dir)
		}
	}
}
