package retention_test

import (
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

func TestErasingLeavesNoTraceInTheDataDirectory(t *testing.T) {
	t.Parallel()
	const user = "zq9user2k"
	site := newSite(t)
	server := site.Serve()
	post := func(session, text, user string) {
		server.Post("/v1/sessions/"+session+"/messages?wait=true", fmt.Sprintf(`{"content":%q,"user":%q,"labels":{"account":%[2]q}}`, text, user)).Expect(http.StatusOK)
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
