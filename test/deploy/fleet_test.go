package deploy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func TestTheManifestsServeATurn(t *testing.T) {
	c := newCluster(t)
	nats := c.startNATS()
	services := c.startServices(node.Services)
	api, root := services["gateway"], "Authorization: Bearer "+c.secret("api-tokens", "root")

	if turn := api.Ask("s1", "Where is order 1042?", root); !strings.Contains(turn.Reply, "shipped") {
		t.Fatalf("got %+v", turn)
	}
	var list struct {
		Sessions []protocol.Summary `json:"sessions"`
	}
	if api.Get("/v1/sessions", root).Expect(http.StatusOK).Decode(&list); len(list.Sessions) != 1 {
		t.Errorf("listed %+v", list)
	}
	api.Post("/v1/sessions/s1/replay", "", root).Expect(http.StatusOK)
	c.login("auditor").Audit()

	run(t, c.site, harness.NATSBinary(t), "--signal", fmt.Sprint("ldm=", nats[0].Pid())) // the pod's preStop
	nats[0].AwaitLog("lame duck", 1)
	nats[0].Kill()
	if turn := api.Ask("s1", "And order 1043?", root); !strings.Contains(turn.Reply, "being packed") {
		t.Errorf("with two servers left, got %+v", turn)
	}
	for _, service := range services {
		service.Stop()
	}
}

// TestBackupAndRestore follows docs/operations.md.
func TestBackupAndRestore(t *testing.T) {
	testenv.Program(t, "nats")
	c, backup := newClusterOf(t, withComponents(t)), t.TempDir()
	streams := []string{sessionlog.JobStream, sessionlog.Stream, sessionlog.ChunkStream, sessionlog.FolderStream}
	c.equip("REEL_ARCHIVE_TO=" + t.TempDir())
	nats := c.startNATS()
	services := c.startServices(node.Services)
	api, root := services["gateway"], "Authorization: Bearer "+c.secret("api-tokens", "root")
	api.Ask("large", strings.Repeat("Where is order 1042? ", 50_000), root)
	api.Ask("held", "Please refund order 1043.", root)
	api.Ask("gone", "Where is order 1042?", root)
	c.login("operator").Run("erase", "gone", "--yes").Expect(0)
	api.Ask("cold", "Where is order 1042?", root)
	c.login("operator").Run("archive", "cold").Expect(0)
	before := c.login("auditor").Run("export", "large", "held", "cold").Expect(0).Stdout

	for _, stream := range streams {
		run(t, c.login("admin"), "nats", "backup", "stream", stream, backup+"/"+stream)
	}
	for _, service := range services {
		service.Kill()
	}
	for _, server := range nats {
		server.Kill()
	}
	c.startNATS()
	for _, stream := range streams {
		run(t, c.login("admin"), "nats", "backup", "restore", "stream", backup+"/"+stream)
	}

	if after := c.login("auditor").Run("export", "large", "held", "cold").Expect(0).Stdout; after != before {
		t.Errorf("the log was %d bytes, and is now %d others", len(before), len(after))
	}
	api = c.startServices(node.Services)["gateway"]
	if turn := api.Post("/v1/sessions/held/approve?wait=true", "", root).Expect(http.StatusOK).Turn(); turn.Status != events.Completed {
		t.Errorf("the restored turn did not go on: %+v", turn)
	}
	c.login("operator").Run("archive", "held").Expect(0)
	c.login("auditor").Audit()
}
