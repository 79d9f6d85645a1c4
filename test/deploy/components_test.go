package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/pkg/heads"
	"github.com/reel/reel/test/harness"
)

// withComponents writes the overlay of docs/operations.md, and returns its folder.
func withComponents(t *testing.T) string {
	site := harness.NewSite(t)
	example, err := os.ReadFile(repo("examples/support/reel.yaml"))
	must(t, err)
	site.Write("reel.yaml", strings.Replace(string(example), "\nplugins:\n", `
plugins:
  tape: {use: jsonl, dir: /recordings/full}
  notary: {use: signer, dir: /recordings/heads, key: "${AUDIT_KEY}"}
`, 1))
	dir, err := filepath.EvalSymlinks(site.Dir)
	must(t, err)
	base, err := filepath.Rel(dir, repo("deploy/k8s")) // kustomize takes no absolute path
	must(t, err)
	site.Write("kustomization.yaml", fmt.Sprintf(`
namespace: reel
resources: [%[1]s]
components: [%[1]s/components/archive, %[1]s/components/recordings]
configMapGenerator: [{name: reel-config, behavior: replace, files: [reel.yaml]}]
`, base))
	return dir
}

// createSecret is "kubectl create secret generic".
func (c *cluster) createSecret(name string, variables ...string) {
	args := []string{"create", "secret", "generic", name, "--dry-run=client", "--output=yaml"}
	for _, variable := range variables {
		args = append(args, "--from-literal="+variable)
	}
	c.objects = append(c.objects, parse(c.t, run(c.t, c.site, "kubectl", args...))...)
}

// equip makes the Secrets that the components need, and returns the signer's public key.
func (c *cluster) equip(kernel ...string) string {
	private, public, err := heads.NewKeys()
	must(c.t, err)
	c.createSecret("kernel", kernel...)
	c.createSecret("recorder", "AUDIT_KEY="+string(private))
	return string(public)
}

func TestKernelsReachPublicAddressesOnlyToArchive(t *testing.T) {
	for dir, want := range map[string]bool{repo("deploy/k8s"): false, withComponents(t): true} {
		objects := parse(t, run(t, harness.NewSite(t), "kubectl", "kustomize", dir))
		policy := objects[slices.IndexFunc(objects, func(o object) bool { return o.Metadata.Name == "public-https" })]
		if allowed := policy.Spec.PodSelector.MatchExpressions[0].Values; slices.Contains(allowed, "kernel") != want {
			t.Errorf("%s lets out %v", dir, allowed)
		}
	}
}

func TestTheComponentsArchiveRecordAndSign(t *testing.T) {
	bucket, c := harness.StartS3(t), newClusterOf(t, withComponents(t))
	public := c.equip(append(bucket.Env, "REEL_ARCHIVE_TO=s3://"+bucket.Name+"/reel")...)
	c.startNATS()
	c.startServices(node.Services)["gateway"].Ask("s1", "Where is order 1042?", "Authorization: Bearer "+c.secret("api-tokens", "root"))

	if said := c.login("operator").Run("archive", "s1").Expect(0).Stdout; !strings.Contains(said, "s3://"+bucket.Name) {
		t.Errorf("it said: %s", said)
	}
	auditor, volume := c.login("auditor"), c.pods["recorder"].Path("recordings")
	auditor.Write("audit.pub", public)
	harness.Eventually(t, "the archived session and its recording are signed", func() bool {
		return auditor.Run("verify", "s1", volume+"/full/", "--strict", "--heads", volume+"/heads", "--key", "audit.pub").Code == 0
	})
}
