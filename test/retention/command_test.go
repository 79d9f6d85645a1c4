package retention_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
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

func TestErasingLeavesNoTraceInTheDataDirectory(t *testing.T) {
	t.Parallel()
	const user = "zq9user2k"
	site := newSite(t)
	server := site.Serve()
	post := func(session, text, user string) {
		server.Post("/v1/sessions/"+session+"/messages?wait=true", fmt.Sprintf(`{"content":%q,"user":%q}`, text, user)).Expect(http.StatusOK)
	}
	for range 30 { // enough for a snapshot, and for the recorder to write its files
		post("doomed", "about "+marker, "ann")
		post("bystander", "remember apples", "bob")
	}
	for _, text := range []string{"remember " + marker, "delegate " + marker, marker + large} {
		post("doomed", text, "ann")
	}
	post("second", "remember pears", user)
	post("third", "hello", user)
	site.Run("fork", "doomed", "--at", "3", "--session", "forked").Expect(0)
	listed(site)
	server.Stop()
	data := site.Path(".reel")
	if holders(t, filepath.Join(data, "jetstream"), `"session_id":"doomed","seq":2,`) == nil {
		t.Fatal("the search does not see inside compressed commits")
	}
	for _, part := range []string{"REEL_LOG", "REEL_CHUNKS", "recorder", "memories"} {
		if !slices.ContainsFunc(holders(t, data, marker), func(path string) bool { return strings.Contains(path, part) }) {
			t.Fatalf("the marker is not in %s to begin with", part)
		}
	}

	if said := site.Run("erase", "doomed").Expect(2); !strings.Contains(said.Stderr, "--yes") || !strings.Contains(said.Stdout, "a fork of doomed") {
		t.Errorf("with nobody to ask, it said %s%s", said.Stdout, said.Stderr)
	}
	var erasure protocol.Erasure
	if site.Run("erase", "doomed", "--yes", "--json").Expect(0).Decode(&erasure); len(erasure.Sessions) != 3 || !erasure.Erased {
		t.Errorf("it erased %+v", erasure)
	}
	if found := holders(t, data, marker); found != nil {
		t.Errorf("the marker is in %v", found)
	}

	// And from a server, whose files are looked at while it runs.
	server = site.Serve()
	server.Post("/v1/erase", `{"user":"`+user+`"}`).Expect(http.StatusOK).Decode(&erasure)
	if found := slices.Concat(holders(t, data, user), holders(t, data, "pears")); found != nil || len(erasure.Sessions) != 2 {
		t.Errorf("after %+v, the user is in %v", erasure, found)
	}
	if log := server.Events("doomed"); len(log) != 1 || log[0].Type() != events.TypeSessionErased || len(listed(site, "--status", "erased")) != 5 {
		t.Errorf("the session reads as %s", text(log))
	}
	if reply := server.Ask("bystander", "recall").Reply; !strings.Contains(reply, "apples") {
		t.Errorf("another user recalls %q", reply)
	}
	site.Audit()
	site.Write("all.jsonl", site.Run("export", "--all").Expect(0).Stdout)
	site.Run("verify", "all.jsonl").Expect(0)
	site.Run("import", "all.jsonl", "--data", "copy").Expect(0)
	site.Run("export", "--all", "--format", "eval").Expect(0)
	site.Run("replay", "--all", "--against", "reel.yaml").Expect(0)
}

func TestErasingLeavesNoTraceOfASessionThatWasArchivedWithOverwrite(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", "remember "+marker).Expect(0)
	site.Run("run", "--session", "bystander", "hello").Expect(0)
	site.Run("archive", "a", "--to", "cold", "--overwrite").Expect(0)
	said := site.Run("erase", "a", "--yes").Expect(0).Stderr
	if found := holders(t, site.Dir, marker); found != nil || strings.Contains(said, "may stay") {
		t.Errorf("the marker is in %v, and it said %s", found, said)
	}
	site.Audit()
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

func TestAnObserverGetsArchivedEventsAndThenTheTombstone(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", marker).Expect(0)
	site.Run("archive", "a", "--to", "cold").Expect(0)
	site.Write("observer.yaml", "plugins: {tape: {use: jsonl, dir: tape}}")
	server := site.Serve("-c", "reel.yaml", "-c", "observer.yaml")
	recorded := func(want string) func() bool {
		return func() bool {
			var all strings.Builder
			paths, _ := filepath.Glob(site.Path("tape/*.jsonl"))
			for _, path := range paths {
				data, _ := os.ReadFile(path)                   // it may be being replaced
				_, lines, _ := strings.Cut(string(data), "\n") // the first says what the file keeps
				all.WriteString(lines)
			}
			return all.String() == want
		}
	}
	harness.Eventually(t, "the observer has the session, once", recorded(text(site.Events("a"))))
	site.Run("erase", "a", "--yes").Expect(0)
	if found := holders(t, site.Path("tape"), marker); found != nil || !recorded(text(site.Events("a")))() {
		t.Errorf("the command has returned, and the marker is in %v, or the tombstone is not recorded", found)
	}
	if strings.Contains(server.Stderr(), "damaged") {
		t.Errorf("the server said: %s", server.Stderr())
	}
	if after := server.Get("/v1/sessions/a/events?after=2").Expect(http.StatusOK); !strings.Contains(string(after.Body), "session_erased") {
		t.Errorf("a client that polls for new events gets %q", after.Body)
	}
}

func TestErasingWithNoServerClearsRecordingsOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Write("reel.yaml", strings.Replace(config, "agents:", "  tape: {use: jsonl, dir: tape}\n  notary: {use: signer, dir: heads, key_file: absent.key}\nagents:", 1))
	site.Run("run", "--session", "a", marker).Expect(0)
	site.Run("run", "--session", "b", "hello").Expect(0)
	if site.Run("erase", "b", "--yes").Expect(0); holders(t, site.Path("tape"), marker) == nil {
		t.Fatal("the observer has not recorded the session that stays")
	}

	lock := site.Path("tape/.lock")
	must(t, os.Remove(lock))
	must(t, os.Mkdir(lock, 0o700))
	said := site.Run("erase", "a", "--yes").Expect(1).Stderr
	if !strings.Contains(said, `Waiting for observer "tape"`) || !strings.Contains(said, `observer "tape" may still have a copy: `) || !strings.Contains(said, "cannot lock") {
		t.Errorf("with a broken observer, it said: %s", said)
	}
	must(t, os.Remove(lock))
	site.Run("erase", "a", "--yes").Expect(0)
	if found := holders(t, site.Dir, marker); found != nil {
		t.Errorf("the marker is in %v", found)
	}
}

func TestRunEndsWhenItsSessionIsErased(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Write("reel.yaml", `
plugins:
  model: {use: scripted, rules: [{calls: [{tool: nap, arguments: {}}]}]}
  nap: {use: command, command: [sleep, "600"], description: Naps., parameters: {type: object}}
agents:
  default: {model: model, tools: [nap]}
`)
	run := site.Start("run", "--session", "a", "hello")
	run.AwaitLog("nap", 1)
	site.Run("erase", "a", "--yes").Expect(0)
	if said := run.Wait().Expect(1).Stderr; !strings.Contains(said, "Session a was erased") {
		t.Errorf("it said: %s", said)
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

func TestErasingSaysWhatItMayNotHaveReached(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", "hello").Expect(0)
	site.Run("archive", "a", "--to", "cold").Expect(0)
	site.Run("run", "--session", "a", "again").Expect(0)
	must(t, os.Remove(site.Path("reel.yaml")))
	erased := site.Run("erase", "a", "--yes").Expect(0)
	for _, want := range []string{"archived as", "without --overwrite", "No config"} {
		if !strings.Contains(erased.Stdout+erased.Stderr, want) {
			t.Errorf("%q is not in %s%s", want, erased.Stdout, erased.Stderr)
		}
	}
	if said := site.Run("show", "a", "--request", "5").Expect(1).Stderr; !strings.Contains(said, "was erased") {
		t.Errorf("of an erased request it says %s", said)
	}
}

func TestImportingATombstoneOverItsSessionSaysWhatToDo(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", "hello").Expect(0)
	site.Write("whole.jsonl", site.Run("export", "a").Expect(0).Stdout)
	site.Run("erase", "a", "--yes").Expect(0)
	site.Write("erased.jsonl", site.Run("export", "a").Expect(0).Stdout)
	site.Run("import", "whole.jsonl", "--data", "other").Expect(0)
	if run := site.Run("import", "erased.jsonl", "--data", "other").Expect(1); !strings.Contains(run.Stdout+run.Stderr, "run reel erase a") {
		t.Errorf("it said %s%s", run.Stdout, run.Stderr)
	}
}
