//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/reel/reel/test/harness"
)

func TestReplaySaysWhatItWouldIgnore(t *testing.T) {
	site := newSite(t, obedient(t))
	site.Run("run", "--session", "s", "hello").Expect(0)
	plain, configured := site.Run("replay", "--all").Expect(0), site.Run("replay", "--all", "-c", "reel.yaml").Expect(0)
	equal(t, "the report", configured.Stdout, plain.Stdout)
	equal(t, "the hint without -c", plain.Stderr, "")
	contains(t, configured.Stderr, "recorded definitions", "--against")
	for flags, want := range map[string]string{"--fail-on decision": "--against", "--against reel.yaml --max-cost 1": "--live", "s": "one or the other"} {
		contains(t, site.Run(strings.Fields("replay --all "+flags)...).Expect(2).Stderr, want)
	}
}

func TestAQueuedMessageIsAccountedFor(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Configure(obedient(t), harness.NewTool(t, "pay", harness.Returns("paid")))
	site.Write("asks.yaml", "include: [reel.yaml]\nagents: {default: {approve: [pay]}}")
	queued := func(message string) bool {
		return strings.Contains(site.Run("run", "-c", "asks.yaml", "--session", "q", message).Expect(3).Stderr, "is queued")
	}
	equal(t, "the first is queued", queued("call pay {}"), false)
	equal(t, "the second is queued", queued("hello"), true)
	contains(t, site.Run("cancel", "q").Expect(0).Stderr, "reel serve")
	equal(t, "the hint after the last turn", site.Run("cancel", "q").Expect(0).Stderr, "")
}

func TestAPromptLeavesAnOpenPipeAlone(t *testing.T) {
	site := newSite(t, obedient(t))
	for _, piped := range []string{"", "notes"} {
		in, out, err := os.Pipe()
		equal(t, "making a pipe", err, nil)
		t.Cleanup(func() { in.Close(); out.Close() })
		_, err = out.WriteString(piped)
		equal(t, "writing", err, nil)
		command := exec.Command(harness.Binary(t), "run", "hello")
		command.Stdin = in
		result := site.StartCommand(command).Wait().Expect(0)
		equal(t, "the reply", result.Stdout, "you said: hello\n")
		equal(t, "the hint", strings.Contains(result.Stderr, "Standard input was not sent"), piped != "" && runtime.GOOS == "linux")
	}
}

func TestAMisnamedConfigIsPointedOut(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Write("reel.yml", "")
	contains(t, site.Run("config", "check").Expect(2).Stderr, "rename it to reel.yaml")
}
