//go:build unix

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/audit"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

const audited = `
plugins:
  model: {use: scripted, rules: [{say: done}]}
  notary: {use: signer, dir: heads, key_file: audit.key}
  full: {use: jsonl, dir: full}
  ends: {use: jsonl, dir: ends, types: [turn_end]}
  recent: {use: jsonl, dir: recent, tail: 2}
agents:
  default: {model: model}
`

// auditedSite has two sessions that every observer has seen: ann with two turns, and bob with one.
func auditedSite(t *testing.T) (*harness.Site, *harness.Server) {
	site := harness.NewSite(t)
	site.Write("reel.yaml", audited)
	site.Run("keygen", "audit").Expect(0)
	server := site.Serve()
	server.Ask("ann", "refund 10")
	server.Ask("ann", "thanks")
	server.Ask("bob", "hello")
	last := site.Events("bob")
	for _, dir := range []string{"heads", "full", "ends", "recent"} {
		harness.Eventually(t, dir+" has the last event", func() bool { return strings.Contains(string(site.Recorded(dir)), last[len(last)-1].Hash) })
	}
	return site, server
}

func withHeads(args ...string) []string {
	return append(append([]string{"verify"}, args...), "--heads", "heads", "--key", "audit.pub")
}

// rechain gives a log a fresh valid chain.
func rechain(t *testing.T, log string) string {
	var lines []byte
	var hash string
	for _, record := range harness.ParseLog(t, []byte(log)) {
		var err error
		lines, err = events.Seal(lines, &record.Event, hash)
		equal(t, "sealing", err, nil)
		hash = record.Hash
	}
	return string(lines)
}

func TestSignedHeadsCatchARewrittenOrShortenedLog(t *testing.T) {
	t.Parallel()
	site, server := auditedSite(t)
	contains(t, site.Run(withHeads("--all", "--strict")...).Expect(0).Stdout, "2 verified, 0 damaged", "signed head: nothing")
	server.Stop()

	ann := site.Run("export", "ann").Expect(0).Stdout
	lines := slices.Collect(strings.Lines(ann))
	firstTurn := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"turn_end"`) })
	for name, log := range map[string]string{"rewritten": rechain(t, strings.ReplaceAll(ann, "refund 10", "refund 99")), "cut short": strings.Join(lines[:firstTurn], "")} {
		site.Write("forged.jsonl", log)
		site.Run("verify", "forged.jsonl").Expect(0)
		contains(t, site.Run(withHeads("forged.jsonl")...).Expect(1).Stdout, name)
	}
	site.Write("ann.jsonl", ann)
	site.Run(withHeads("ann.jsonl")...).Expect(0)
	contains(t, site.Run(withHeads("ann.jsonl", "--complete")...).Expect(1).Stdout, "session bob", "the whole session is missing")

	// Turns that no signer has seen are counted, and fail only where that is asked for.
	site.Run("run", "--session", "cat", "hi").Expect(0)
	contains(t, site.Run(withHeads("--all")...).Expect(0).Stdout, "session cat has no signed head", "7 events in 1 session", "1 unsigned")
	site.Run(withHeads("--all", "--strict")...).Expect(1)
	site.Run(withHeads("cat")...).Expect(1)

	// The whole log is replaced, and the signer is fed the forgery.
	forged := rechain(t, strings.ReplaceAll(ann, `"ts":"2`, `"ts":"3`))
	site.Write("forged.jsonl", forged)
	equal(t, "removing the log", os.RemoveAll(site.Path(".reel")), nil)
	site.Run("import", "forged.jsonl").Expect(0)
	site.Serve()
	harness.Eventually(t, "the forgery is signed", func() bool {
		return strings.Contains(string(site.Recorded("heads")), harness.ParseLog(t, []byte(forged))[len(lines)-1].Hash)
	})
	var report audit.Report
	site.Run(withHeads("--all", "--json")...).Expect(1).Decode(&report)
	equal(t, "the failures", len(report.Failed), 2)
	contains(t, report.Failed[0].Error()+report.Failed[1].Error(), "session ann is damaged at seq 1: it was rewritten", "session bob is damaged at seq 1: the whole")
	contains(t, site.Run(withHeads("bob")...).Expect(1).Stdout, "the whole session is missing")

	contains(t, site.Run("keygen", "audit").Expect(2).Stderr, "audit.key", "exists")
	contains(t, site.Run("verify", "--all", "--heads", "heads").Expect(2).Stderr, "--key")
	contains(t, site.Run("verify", "--all", "--heads", "heads", "--key", "audit.key").Expect(2).Stderr, "PUBLIC KEY")
}

func TestCommandsReadRecordingsHonestly(t *testing.T) {
	t.Parallel()
	site, server := auditedSite(t)
	server.Stop()
	contains(t, site.Run(withHeads("full/", "--complete")...).Expect(0).Stdout, "2 verified")
	site.Run("replay", "full/").Expect(0)
	equal(t, "the export of a recording", site.Run("export", "full/").Expect(0).Stdout, site.Run("export", "--all").Expect(0).Stdout)
	contains(t, site.Run("import", "full/", "--data", "copy").Expect(0).Stdout, "2 imported")

	for dir, keeps := range map[string]string{"ends/": "only the turn_end events", "recent/": "a snapshot and the last 2 events"} {
		verified := site.Run(withHeads(dir)...).Expect(1)
		contains(t, verified.Stdout, "0 verified, 0 damaged, 2 partial", keeps)
		var replayed protocol.ReplayReport
		site.Run("replay", dir, "--json").Expect(1).Decode(&replayed)
		equal(t, "the kind of divergence", replayed.Diverged[0].Kind, protocol.DivergedMissing)
		contains(t, replayed.Diverged[0].Reason, keeps)
		contains(t, site.Run("show", dir).Expect(0).Stdout, "turn_end", "session bob is only partly recorded")
		exported := site.Run("export", dir).Expect(1)
		equal(t, "the export of a partial recording", exported.Stdout, "")
		contains(t, exported.Stderr, "session ann is only partly", "session bob is only partly")
		contains(t, site.Run("import", dir, "--data", "copy").Expect(1).Stderr, "session bob is only partly recorded")
	}
	contains(t, site.Run("show", "recent/").Stdout, "snapshot of seq 1 to", "refund 10")
}

func TestAnErasedSessionLeavesTheRecordingsAndStillVerifies(t *testing.T) {
	t.Parallel()
	site, server := auditedSite(t)
	server.Stop()
	site.Write("bare.yaml", "plugins: {m: {use: scripted, rules: [{say: hi}]}}\nagents: {default: {model: m}}")
	site.Run("erase", "ann", "--yes", "-c", "bare.yaml").Expect(0) // so that the observers hear of it only from the next server
	contains(t, site.Run(withHeads("--all")...).Expect(0).Stdout, "session ann was erased", "the erasure is NOT signed")
	site.Run(withHeads("--all", "--strict")...).Expect(1)

	site.Serve()
	tombstone := site.Events("ann")[0]
	for _, dir := range []string{"heads", "full", "ends", "recent"} {
		harness.Eventually(t, dir+" has the tombstone", func() bool { return strings.Contains(string(site.Recorded(dir)), tombstone.Hash) })
		if dir != "heads" {
			equal(t, "ann's lines in "+dir, strings.Count(string(site.Recorded(dir)), `"session_id":"ann"`), 1)
		}
	}
	// Signed or not, a tombstone could be forged, so only the auditor's own list accounts for it.
	contains(t, site.Run(withHeads("--all")...).Expect(0).Stdout, "WARNING: nothing accounts for 1 erasure")
	site.Run(withHeads("--all", "--strict")...).Expect(1)
	site.Write("erased.txt", "bob\n")
	contains(t, site.Run("verify", "--all", "--erased", "erased.txt").Expect(1).Stdout, "NOT in the list of erasures")
	site.Write("erased.txt", "ann\nbob\n")
	contains(t, site.Run("verify", "--all", "--erased", "erased.txt").Expect(1).Stdout, "session bob is in the list of erasures, and is NOT erased")
	site.Write("erased.txt", "ann\n")
	for _, what := range []string{"--all", "full/"} {
		contains(t, site.Run(withHeads(what, "--strict", "--erased", "erased.txt")...).Expect(0).Stdout, "a signer saw that", "2 verified, 0 damaged; 1 erased")
	}
}
