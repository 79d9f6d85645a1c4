package retention_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

const config = `
plugins:
  model:
    use: scripted
    rules:
      - {user: "^remember (?P<text>.*)", calls: [{tool: notes_save, arguments: {key: fact, text: "{{text}}"}}]}
      - {user: "^recall", calls: [{tool: notes_search, arguments: {}}]}
      - {user: "^delegate (?P<text>.*)", calls: [{tool: helper, arguments: {task: "{{text}}"}}]}
      - {error: false, say: "{{result}}"}
      - {say: noted}
  notes: {use: file, dir: .reel/memories}
agents:
  default: {model: model, tools: [notes, helper]}
  helper: {model: model, description: Helps.}
`

func newSite(t *testing.T, env ...string) *harness.Site {
	site := harness.NewSite(t, env...)
	site.Write("reel.yaml", config)
	return site
}

func listed(site *harness.Site, filters ...string) (ids []string) {
	var sessions []protocol.Summary
	site.Run(append([]string{"sessions", "--json"}, filters...)...).Expect(0).Decode(&sessions)
	for _, s := range sessions {
		ids = append(ids, s.SessionID)
	}
	return ids
}

func TestAnArchivedSessionIsFoundShownVerifiedReplayedAndResumed(t *testing.T) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		site := newSite(t)
		useArchive(t, site, "cold", site.Path("cold"))
	})
	t.Run("bucket", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it starts an S3 server")
		}
		t.Parallel()
		bucket := harness.StartS3(t)
		site := newSite(t, bucket.Env...)
		useArchive(t, site, "s3://"+bucket.Name+"/team=a/", bucket.Dir)

		site.Run("archive", "other", "--to", "s3://"+bucket.Name).Expect(0)
		if said := site.Run("archive", "other", "--to", "s3://absent").Expect(1).Stderr; !strings.Contains(said, "NoSuchBucket") {
			t.Errorf("to a bucket that does not exist: %s", said)
		}
		site.Env = append(site.Env, "AWS_SECRET_ACCESS_KEY=wrong")
		if said := site.Run("show", "other").Expect(1).Stderr; !strings.Contains(said, "SignatureDoesNotMatch") {
			t.Errorf("with a wrong key: %s", said)
		}
	})
}

// useArchive archives a session to a place, whose files are under dir, and in the end erases it.
func useArchive(t *testing.T, site *harness.Site, place, dir string) {
	site.Run("run", "--session", "kept", "--user", "ann", "remember "+marker).Expect(0)
	before := site.Events("kept")
	site.Run("archive", "--idle", "0s", "--to", place).Expect(0)
	site.Run("run", "--session", "other", "hello").Expect(0)
	for _, cache := range []string{"recorder", "memories"} {
		must(t, os.RemoveAll(site.Path(".reel/"+cache)))
	}

	if found := listed(site, "--text", marker, "--user", "ann"); !slices.Equal(found, []string{"kept"}) {
		t.Errorf("a search finds %v", found)
	}
	if !strings.Contains(site.Run("show", "kept").Expect(0).Stdout, marker) || text(site.Events("kept")) != text(before) {
		t.Error("it is not shown or exported as it was")
	}
	site.Audit()
	if turn := site.Run("run", "--session", "kept", "--json", "recall").Expect(0).Turn(); turn.Message != uint64(len(before))+1 || !strings.Contains(turn.Reply, marker) {
		t.Errorf("after %d events, it was resumed as %+v", len(before), turn)
	}
	if said := site.Run("archive", "kept", "kept", "--to", place).Expect(0).Stdout; !strings.Contains(said, "1 session: 1 archived") {
		t.Errorf("named twice, it is archived with: %s", said)
	}
	archives := func() []string {
		return slices.DeleteFunc(files(t, dir), func(path string) bool { return !strings.Contains(strings.TrimPrefix(path, dir), "/kept.") })
	}
	if len(archives()) != 1 {
		t.Errorf("its archives are %v", archives())
	}

	site.Run("erase", "kept", "--yes").Expect(0)
	said := site.Run("export", "--all").Expect(0).Stdout + site.Run("run", "--user", "ann", "recall").Expect(0).Stdout
	if len(archives()) > 0 || strings.Contains(said, marker) || listed(site, "--text", marker) != nil {
		t.Errorf("after erasing, its archives are %v, or a command gives it back", archives())
	}
	site.Audit()
}

func TestArchivingGivesDiskSpaceBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills several of the stream's 8 MB files")
	}
	t.Parallel()
	site := newSite(t)
	server := site.Serve()
	var noise strings.Builder
	for noise.Len() < 200<<10 {
		noise.WriteString(rand.Text())
	}
	// A session that stays has commits in each of the stream's files, so none of them is simply removed.
	const sessions = 10
	for i := range 90 {
		if server.Ask(fmt.Sprint("s", i%sessions), noise.String()); i%sessions == 0 {
			server.Ask("stays", "hello")
		}
	}
	server.Stop()
	size := func() (total int64) {
		blocks, _ := filepath.Glob(site.Path(".reel/jetstream/*/streams/*/msgs/*"))
		for _, path := range blocks {
			if info, err := os.Stat(path); err == nil {
				total += info.Size()
			}
		}
		return total
	}
	before, args := size(), []string{"archive", "--to", "cold"}
	for i := range sessions {
		args = append(args, fmt.Sprint("s", i))
	}
	site.Run(args...).Expect(0)
	t.Logf("the stream took %d KiB, and %d KiB once the command had returned", before>>10, size()>>10)
	if size() > before/4 { // a busy machine may need longer than the command waits
		site.Serve()
		harness.Eventually(t, "the space is back", func() bool { return size() <= before/4 })
	}
	site.Run("verify", "--all").Expect(0)
}

func TestCommandsReadAnArchiveAsItIs(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", marker).Expect(0)
	site.Run("archive", "a", "--to", "cold").Expect(0)
	file := files(t, site.Path("cold"))[0]
	for line, want := range map[string]string{"verify": "1 verified", "replay": "1 session", "show": marker, "import --data copy": "1 imported"} {
		if said := site.Run(append(strings.Fields(line), file)...).Expect(0).Stdout; !strings.Contains(said, want) {
			t.Errorf("%s: %s", line, said)
		}
	}
}

func TestBadUsageIsRefused(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", "hello").Expect(0)
	site.Write("file", "")
	for line, want := range map[string]struct {
		code int
		text string
	}{
		"archive --to cold":                {2, "--idle"},
		"archive a":                        {2, "--to"},
		"archive --idle soon --to cold":    {2, "not a span"},
		"archive a --to ftp://cold":        {2, "s3://BUCKET"},
		"archive a --to s3:/cold":          {2, "s3://BUCKET"},
		"archive a --to=~/cold":            {2, "in full"},
		"archive a --to s3://cold":         {1, "AWS_ACCESS_KEY_ID"},
		"archive a --to file/cold":         {1, "not a directory"},
		"serve kernel --archive-after 30d": {2, "--archive-to"},
		"erase":                            {2, "--user"},
		"erase a --wait 0s":                {2, "--wait"},
		"erase nobody --yes":               {1, "no session"},
	} {
		if said := site.Run(strings.Fields(line)...).Expect(want.code).Stderr; !strings.Contains(said, want.text) {
			t.Errorf("%s: %s", line, said)
		}
	}
	site.Run("erase", "a", "--dry-run").Expect(0)
	if len(site.Events("a")) < 2 {
		t.Error("the session is gone")
	}
}
