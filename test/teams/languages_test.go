package teams_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
)

func example(t *testing.T, name string) string {
	path := filepath.Join(testenv.Root(), "examples", "workers", name)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, "examples/workers/"+name+" (run .ci/check-workers)")
	}
	return path
}

func TestThePythonWorker(t *testing.T) {
	t.Parallel()
	testNotesWorker(t, example(t, "python/.venv/bin/python"), example(t, "python/main.py"))
}

func TestTheTypeScriptWorker(t *testing.T) {
	t.Parallel()
	example(t, "typescript/node_modules")
	testNotesWorker(t, testenv.Program(t, "node"), example(t, "typescript/src/main.ts"))
}

func testNotesWorker(t *testing.T, program, script string) {
	f := newFleet(t, "notes")
	server := f.Launch()
	api := server.API
	notes := f.StartCommand(exec.Command(program, script))
	server.AwaitReady()

	expectReply(t, api, "small", "call read_notes", "there are no notes yet")
	expectReply(t, api, "small", `call add_note {"text":"blåbær 🫐"}`, "noted")
	expectReply(t, api, "small", "call read_notes", "blåbær 🫐\n")
	if claims := count[*events.ToolStarted](api, "small"); claims != 1 {
		t.Errorf("%d calls were claimed, want the unsafe one alone", claims)
	}

	// Its arguments must be fetched, and they and the result travel in parts.
	large := strings.Repeat("é🫐", 250_000)
	expectReply(t, api, "large", `call add_note {"text":"`+large+`"}`, "noted")
	expectReply(t, api, "large", "call read_notes", "blåbær 🫐\n"+large+"\n")

	api.Send("aborted", `call wait {"seconds":600}`)
	notes.AwaitLog("running wait", 1)
	api.Post("/v1/sessions/aborted/cancel", "{}").Expect(http.StatusOK)
	notes.AwaitLog("aborted a call", 1)

	// Only heartbeats keep a call this long from being offered again.
	api.Send("drained", `call wait {"seconds":6}`)
	notes.AwaitLog("running wait", 2)
	notes.Stop()
	if turn := api.Await("drained"); turn.Reply != "waited" || count[*events.AttemptFailed](api, "drained") > 0 {
		t.Errorf("a call across a drain: got %+v", turn)
	}

	f.Env = append(f.Env, "NOTES_TIMEOUT=0.05")
	notes = f.StartCommand(exec.Command(program, script))
	server.AwaitReady()
	expectReply(t, api, "late", `call wait {"seconds":600}`, "no answer within 0.05s")
	if attempts := count[*events.AttemptFailed](api, "late"); attempts != 3 {
		t.Errorf("%d attempts timed out, want 3", attempts)
	}
	notes.Stop()
	f.Audit()
}
