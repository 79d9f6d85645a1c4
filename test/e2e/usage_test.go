//go:build unix

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestAnUnsetVariableDoesNotPassForAnAbsentFlag(t *testing.T) {
	site := newSite(t, obedient(t))
	for _, command := range []string{"export --all --user", "run hi --user", "verify --all --erased", "replay --all --fail-on", "replay --all --against", "sessions --data"} {
		args := strings.Fields(command)
		contains(t, site.Run(append(args, "")...).Expect(2).Stderr, args[len(args)-1]+" is empty")
	}
}

func TestBadUsageSaysWhatIsWanted(t *testing.T) {
	site := newSite(t, obedient(t))
	for command, want := range map[string]string{
		"show":                                   "Usage: reel show SESSION|FILE",
		"completion tcsh":                        "one of bash",
		"run hi --label =x":                      "needs a name",
		"replay --all --live --html no/dir.html": "no/dir.html", // before any token is spent
	} {
		contains(t, site.Run(strings.Fields(command)...).Expect(2).Stderr, want)
	}
}

func TestLabelsAreKeptAsWritten(t *testing.T) {
	site := newSite(t, obedient(t))
	site.Run("run", "--session", "s", "--label", "url=/?a=1,b=2", "--label", `size=12"`, "hi").Expect(0)
	got := harness.Payloads[*events.SessionStart](site.Events("s"))[0].Labels
	if want := map[string]string{"url": "/?a=1,b=2", "size": `12"`}; !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRunFailsIfItsReplyCannotBeWritten(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("there is no /dev/full to stand for a full disk")
	}
	site := newSite(t, obedient(t))
	run := site.StartCommand(exec.Command("sh", "-c", `"$0" run --session s hi >/dev/full`, harness.Binary(t)))
	contains(t, run.Wait().Expect(1).Stderr, "no space left", "reel show s")
}

func TestAnImportedTurnSaysWhyItTakesNoApproval(t *testing.T) {
	site := harness.NewSite(t)
	site.Write("reel.yaml", `
plugins:
  model: {use: scripted, rules: [{calls: [{tool: pay, arguments: {}}]}]}
  pay: {use: table, rows: [{result: paid}]}
agents: {default: {model: model, tools: [pay], approve: [pay]}}`)
	site.Run("run", "--session", "s", "hi").Expect(3)
	site.Write("s.jsonl", site.Run("export", "s").Expect(0).Stdout)
	site.Run("import", "s.jsonl", "--data", "copy").Expect(0)
	contains(t, site.Run("approve", "s", "--data", "copy").Expect(1).Stderr, "imported in the middle of a turn")
}
