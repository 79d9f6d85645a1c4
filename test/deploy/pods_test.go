package deploy_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/test/harness"
)

// cluster runs the manifests' pods as local processes. It changes only addresses and mount paths.
type cluster struct {
	t *testing.T
	// site holds the secrets' files.
	site    *harness.Site
	objects []object
	// url lists the NATS servers.
	url string
	// pods holds the pod of each service that was started.
	pods map[string]pod
}

func newCluster(t *testing.T) *cluster { return newClusterOf(t, repo("deploy/k8s")) }

func newClusterOf(t *testing.T, kustomization string) *cluster {
	site := harness.NewSite(t)
	return &cluster{t: t, site: site, pods: map[string]pod{}, objects: parse(t, run(t, site, "kubectl", "kustomize", kustomization)+makeSecrets(t, site))}
}

// data returns the content of a ConfigMap or a Secret.
func (c *cluster) data(kind string, ref reference) map[string]string {
	data := map[string]string{}
	i := slices.IndexFunc(c.objects, func(o object) bool { return o.Kind == kind && o.Metadata.Name == ref.Name })
	if i < 0 {
		if ref.Name != "" && !ref.Optional {
			c.t.Fatalf("there is no %s %s", kind, ref.Name)
		}
		return data
	}
	for key, value := range c.objects[i].Data {
		if data[key] = value; kind == "Secret" {
			decoded, err := base64.StdEncoding.DecodeString(value)
			must(c.t, err)
			data[key] = string(decoded)
		}
	}
	return data
}

// pod is a container, with its volumes and environment in a site.
type pod struct {
	*harness.Site
	container
}

// prepare sets up a workload's pod. Each pair of addresses is one in the manifests and its stand-in.
func (c *cluster) prepare(workload, name string, addresses ...string) pod {
	i := slices.IndexFunc(c.objects, func(o object) bool { return o.Metadata.Name == workload && o.Spec.Template.Spec.Containers != nil })
	if i < 0 {
		c.t.Fatalf("the manifests do not run %s", workload)
	}
	spec := c.objects[i].Spec.Template.Spec
	p := pod{harness.NewSite(c.t), spec.Containers[0]}
	for _, mount := range p.VolumeMounts {
		addresses = append(addresses, mount.MountPath, p.Path(mount.MountPath))
	}
	local := strings.NewReplacer(addresses...).Replace
	for _, mount := range p.VolumeMounts {
		must(c.t, os.MkdirAll(p.Path(mount.MountPath), 0o700))
		for _, volume := range spec.Volumes {
			if volume.Name != mount.Name {
				continue
			}
			for file, text := range c.data("ConfigMap", volume.ConfigMap) {
				p.Write(filepath.Join(mount.MountPath, file), local(text))
			}
			for file, text := range c.data("Secret", reference{Name: volume.Secret.SecretName}) {
				p.Write(filepath.Join(mount.MountPath, file), text)
			}
		}
	}
	p.Site.Env = append(c.environment(p.container, name, local), "GORACE=atexit_sleep_ms=0")
	p.Args = slices.Clone(p.Args)
	for i := range p.Args {
		p.Args[i] = local(p.Args[i])
	}
	return p
}

func (c *cluster) environment(of container, podName string, local func(string) string) (env []string) {
	for _, from := range of.EnvFrom {
		for name, value := range c.data("ConfigMap", from.ConfigMapRef) {
			if !strings.HasPrefix(name, "OTEL_") { // no Jaeger runs here
				env = append(env, name+"="+local(value))
			}
		}
		for name, value := range c.data("Secret", from.SecretRef) {
			env = append(env, name+"="+value)
		}
	}
	for _, variable := range of.Env {
		value := variable.Value
		if ref := variable.ValueFrom.SecretKeyRef; ref.Name != "" {
			value = c.data("Secret", ref)[ref.Key]
		} else if variable.ValueFrom.FieldRef != nil {
			value = podName
		}
		env = append(env, variable.Name+"="+value)
	}
	return env
}

// awaitProbes waits until each of the pod's probes passes.
func (c *cluster) awaitProbes(p pod, process *harness.Process, url string) {
	api := harness.NewAPI(c.t, url)
	for _, probe := range []probe{p.StartupProbe, p.LivenessProbe, p.ReadinessProbe} {
		harness.Eventually(c.t, url+probe.HTTPGet.Path+" passes", func() bool {
			if process.Exited() {
				c.t.Fatalf("%s has exited", process)
			}
			response, err := api.Try(c.t.Context(), http.MethodGet, probe.HTTPGet.Path, "")
			return probe.HTTPGet.Path == "" || err == nil && response.Status == http.StatusOK
		})
	}
}

// startNATS starts three servers with empty volumes.
func (c *cluster) startNATS() (servers []*harness.Process) {
	const n = 3
	binary, free := harness.NATSBinary(c.t), harness.FreeAddresses(c.t, 3*n)
	clients, routes, monitors := free[:n], free[n:2*n], free[2*n:]
	c.url = "tls://" + strings.Join(clients, ",tls://")
	var pods []pod
	for i := range n {
		addresses := []string{"0.0.0.0:4222", clients[i], "0.0.0.0:6222", routes[i], "0.0.0.0:8222", monitors[i]}
		for peer := range n {
			addresses = append(addresses, fmt.Sprintf("nats-%d.nats-peers:6222", peer), routes[peer])
		}
		pods = append(pods, c.prepare("nats", fmt.Sprint("nats-", i), addresses...))
		servers = append(servers, start(c.t, pods[i].Site, binary, pods[i].Args...))
	}
	for i, p := range pods {
		c.awaitProbes(p, servers[i], "http://"+monitors[i])
	}
	return servers
}

// startServices starts one replica of each service, and waits until all are ready.
func (c *cluster) startServices(services []string) map[string]*harness.Server {
	processes, servers := map[string]*harness.Process{}, map[string]*harness.Server{}
	for _, service := range services {
		c.pods[service] = c.prepare(service, service, "tls://nats:4222", c.url, "0.0.0.0:7470", "127.0.0.1:0")
		processes[service] = c.pods[service].Start(c.pods[service].Args...)
	}
	for service, process := range processes {
		servers[service] = process.Serving()
		c.awaitProbes(c.pods[service], process, servers[service].URL)
	}
	return servers
}

func (c *cluster) secret(name, key string) string {
	return c.data("Secret", reference{Name: name})[key]
}

// login returns a place to run commands as a NATS user.
func (c *cluster) login(user string) *harness.Site {
	site := harness.NewSite(c.t)
	for _, prefix := range []string{"REEL_NATS_", "NATS_"} { // for reel, and for the nats command
		site.Env = append(site.Env, prefix+"USER="+user, prefix+"CA="+c.site.Path("secrets/ca.crt"),
			prefix+"PASSWORD="+c.secret("nats-passwords", "NATS_PASSWORD_"+strings.ToUpper(user)))
	}
	site.Env = append(site.Env, "REEL_NATS="+c.url, "NATS_URL="+c.url)
	return site
}
