package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// smallDisk returns a folder on a 32 MiB file system. It is mounted in the
// namespace of a process of its own, so it goes when that does.
func smallDisk(t *testing.T, site *harness.Site) string {
	dir := t.TempDir()
	if output, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", dir).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small file system: %v: %s", err, output)
	}
	holder := site.StartCommand(exec.Command("unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=32m tmpfs "$0" && echo mounted >&2 && exec sleep 600`, dir))
	holder.AwaitLog("mounted", 1)
	return fmt.Sprintf("/proc/%d/root%s", holder.Pid(), dir)
}

// fill takes the disk's free space, until free is called.
func fill(t *testing.T, disk string) (free func()) {
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 32<<20), 0o600); !strings.Contains(fmt.Sprint(err), syscall.ENOSPC.Error()) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	return func() { equal(t, "freeing the disk", os.Remove(ballast), nil) }
}

func TestAFullDiskAcknowledgesNothingItDidNotStore(t *testing.T) {
	site := newSite(t, obedient(t))
	disk := smallDisk(t, site)
	site.Env = append(site.Env, "REEL_DATA="+filepath.Join(disk, "data"))
	server := site.Serve()
	server.Ask("before", "hello")
	free := fill(t, disk)

	// The log's last page may have room for a few more.
	var acknowledged []string
	for i := 0; ; i++ {
		id := fmt.Sprint("s", i)
		response := server.Post("/v1/sessions/"+id+"/messages", harness.Content(id))
		if response.Status != http.StatusAccepted {
			contains(t, string(response.Expect(http.StatusServiceUnavailable).Body), "the log cannot be written")
			break
		}
		acknowledged = append(acknowledged, id)
	}
	server.Get("/readyz").Expect(http.StatusServiceUnavailable)

	free()
	server.AwaitReady()
	replied(t, server.Ask("before", "with room again"), "you said: with room again")
	server.Kill()
	server = site.Serve()
	for _, id := range acknowledged {
		replied(t, server.Await(id), "you said: "+id)
	}
	equal(t, "turns of the first session", len(harness.Payloads[*events.TurnEnd](server.Events("before"))), 2)
	site.Audit()
}

func TestRunOnAFullDiskSaysSo(t *testing.T) {
	site := newSite(t, obedient(t))
	disk := smallDisk(t, site)
	site.Env = append(site.Env, "REEL_DATA="+filepath.Join(disk, "data"))
	site.Run("run", "--session", "s", "hello").Expect(0)
	free := fill(t, disk)
	contains(t, site.Run("run", "--session", "s", strings.Repeat("long ", 10_000)).Expect(1).Stderr, "space")
	contains(t, site.Run("show", "s").Expect(0).Stdout, "you said: hello")
	free()
	replied(t, site.Run("run", "--session", "s", "--json", "again").Expect(0).Turn(), "you said: again")
	equal(t, "logged messages", len(harness.Payloads[*events.UserMessage](site.Events("s"))), 2)
	site.Audit()
}
