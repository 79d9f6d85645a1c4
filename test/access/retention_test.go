package access_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func TestOnlyTheKernelNeedsTheKeysToTheArchive(t *testing.T) {
	t.Parallel()
	bucket, g := harness.StartS3(t), startGuarded(t)
	var all []*harness.Server
	serve := func(service string, env ...string) *harness.Server {
		site := g.site(service)
		site.Env = append(site.Env, env...)
		site.Write("reel.yaml", strings.NewReplacer("external: [invoices]", "", "tools: [invoices, ", "tools: [").Replace(config))
		all = append(all, site.Launch(service))
		return all[len(all)-1]
	}
	serve("kernel", append(bucket.Env, "REEL_ARCHIVE_TO=s3://"+bucket.Name)...)
	serve("model-worker")
	serve("tool-worker")
	memory, api := serve("memory-worker"), serve("gateway")
	api.AwaitReady()
	api.Post("/v1/sessions/a/messages?wait=true", `{"content":"remember this","user":"ann"}`).Expect(http.StatusOK)
	before := api.Events("a")
	recorder, operator, auditor := serve("recorder"), g.site("operator"), g.site("auditor")
	operator.Run("archive", "a").Expect(0)
	memory.Stop()
	recorder.Stop()

	// These start from nothing, and so need the archive.
	serve("memory-worker")
	serve("recorder")
	var found []protocol.Summary
	if auditor.Run("sessions", "--text", "remember", "--json").Expect(0).Decode(&found); len(found) != 1 || len(api.Events("a")) != len(before) {
		t.Errorf("a search finds %+v", found)
	}
	auditor.Audit()
	api.Post("/v1/sessions/b/messages?wait=true", `{"content":"tea?","user":"ann"}`).Expect(http.StatusOK)
	if !slices.ContainsFunc(api.Events("b"), func(r events.Record) bool { return strings.Contains(string(r.Line), "green tea") }) {
		t.Error("the memory lost an archived save")
	}

	operator.Run("erase", "b", "--yes").Expect(0)
	api.Post("/v1/erase", `{"user":"ann"}`).Expect(http.StatusOK)
	if exported := auditor.Run("export", "--all").Expect(0).Stdout; strings.Count(exported, "\n") != 2 {
		t.Errorf("after erasing, the log is %s", exported)
	}
	for _, server := range all {
		if log := server.Stderr(); strings.Contains(log, "Violation") {
			t.Errorf("%s lacks a right:\n%s", server, log)
		}
	}
}
