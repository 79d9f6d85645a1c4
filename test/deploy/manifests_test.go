// Package deploy_test checks deploy/k8s and the Tiltfile as far as that goes with no container engine.
// .ci/install-deploy-tools installs the programs that it needs.
package deploy_test

import (
	"errors"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func repo(path string) string { return filepath.Join(testenv.Root(), path) }

// start starts a program on PATH, or at a path.
func start(t *testing.T, site *harness.Site, program string, args ...string) *harness.Process {
	t.Helper()
	return site.StartCommand(exec.Command(testenv.Program(t, program), args...))
}

// run returns the output of a program that must succeed.
func run(t *testing.T, site *harness.Site, program string, args ...string) string {
	t.Helper()
	return start(t, site, program, args...).Wait().Expect(0).Stdout
}

func makeSecrets(t *testing.T, site *harness.Site) string {
	testenv.Program(t, "kubectl")
	testenv.Program(t, "openssl")
	return run(t, site, repo("deploy/make-secrets"), site.Path("secrets"))
}

// object has the parts of a manifest that say how to start its process.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template struct{ Spec podSpec }
		// PodSelector is a network policy's.
		PodSelector struct {
			MatchExpressions []struct{ Values []string } `yaml:"matchExpressions"`
		} `yaml:"podSelector"`
	}
}

type podSpec struct {
	Containers []container
	Volumes    []struct {
		Name      string
		ConfigMap reference `yaml:"configMap"`
		Secret    struct {
			SecretName string `yaml:"secretName"`
		}
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef reference `yaml:"secretKeyRef"`
			FieldRef     *struct{} `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	EnvFrom []struct {
		ConfigMapRef reference `yaml:"configMapRef"`
		SecretRef    reference `yaml:"secretRef"`
	} `yaml:"envFrom"`
	VolumeMounts []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	StartupProbe   probe `yaml:"startupProbe"`
	ReadinessProbe probe `yaml:"readinessProbe"`
	LivenessProbe  probe `yaml:"livenessProbe"`
}

type reference struct {
	Name, Key string
	Optional  bool
}

type probe struct {
	HTTPGet struct{ Path string } `yaml:"httpGet"`
}

func parse(t *testing.T, text string) (objects []object) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		objects = append(objects, o)
	}
}

func TestTheManifestsHoldNoSecret(t *testing.T) {
	objects := parse(t, run(t, harness.NewSite(t), "kubectl", "kustomize", repo("deploy/k8s")))
	if len(objects) == 0 {
		t.Fatal("there are no manifests")
	}
	for _, o := range objects {
		if o.Kind == "Secret" {
			t.Errorf("the Secret %s is committed", o.Metadata.Name)
		}
	}
}

func TestMakeSecretsKeepsWhatItMade(t *testing.T) {
	if site := harness.NewSite(t); makeSecrets(t, site) != makeSecrets(t, site) { //nolint:staticcheck // the second run must repeat the first
		t.Error("a second run changed the secrets")
	}
}

func TestAnAPIServerAcceptsTheManifests(t *testing.T) {
	site, addresses := harness.NewSite(t), harness.FreeAddresses(t, 3)
	etcd, peers, api := "http://"+addresses[0], "http://"+addresses[1], addresses[2]
	_, port, _ := net.SplitHostPort(api)
	site.Write("secrets.yaml", makeSecrets(t, site))
	site.Write("tokens.csv", harness.Token+",admin,1,system:masters\n")
	run(t, site, "openssl", "genrsa", "-out", "sa.key", "2048")
	start(t, site, "etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+peers)
	server := start(t, site, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--secure-port="+port, "--endpoint-reconciler-type=none", "--cert-dir=certs", "--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC", "--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer=https://"+api,
		"--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		"--disable-admission-plugins=ServiceAccount") // no controller runs to make the default one
	kubectl := func(args ...string) harness.Result {
		return start(t, site, "kubectl", append(args, "--server=https://"+api, "--certificate-authority=certs/apiserver.crt",
			"--token="+harness.Token, "--warnings-as-errors")...).Wait()
	}
	harness.Eventually(t, "the API server is ready", func() bool {
		return server.Exited() || kubectl("get", "--raw", "/readyz").Code == 0
	})

	kubectl("apply", "-f", repo("deploy/k8s/namespace.yaml")).Expect(0)
	kubectl("apply", "--server-side", "-f", "secrets.yaml").Expect(0)
	kubectl("apply", "-k", repo("deploy/tilt"), "--dry-run=server").Expect(0)
	kubectl("apply", "-k", withComponents(t), "--dry-run=server").Expect(0)
	kubectl("apply", "-k", repo("deploy/k8s")).Expect(0)

	// The check has teeth: a workload that falls short of the restricted standard fails it.
	if lax := kubectl("create", "deployment", "lax", "--image=reel", "-n", "reel").Expect(1); !strings.Contains(lax.Stderr, "restricted") {
		t.Errorf("kubectl said: %s", lax.Stderr)
	}
}
