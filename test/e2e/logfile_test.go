//go:build unix

package e2e

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

// recordedLog returns the lines of a two-turn session with a tool call, and a site with no config and no data.
func recordedLog(t *testing.T) (*harness.Site, []string) {
	lookup := harness.NewTool(t, "lookup", harness.Returns(`{"item":"<lamp> 💡","price":1.10}`))
	site := newSite(t, obedient(t), harness.With(lookup, "parameters: {type: object, properties: {n: {maximum: 9007199254740993}, id: {description: é}}}"))
	site.Run("run", "--session", "s", `call lookup {"id": "1042", "n": 9007199254740993}`).Expect(0)
	site.Run("run", "--session", "s", "merci, à bientôt").Expect(0)
	return harness.NewSite(t), slices.Collect(strings.Lines(site.Run("export", "s").Expect(0).Stdout))
}

// faults returns the seq that verify names in a damaged log, and the one that replay does.
func faults(site *harness.Site, lines []string) (verified, replayed uint64) {
	site.Write("bad.jsonl", strings.Join(lines, ""))
	var verdict struct {
		Failed []events.CorruptError `json:"failed"`
	}
	var report protocol.ReplayReport
	site.Run("verify", "bad.jsonl", "--json").Expect(1).Decode(&verdict)
	site.Run("replay", "bad.jsonl", "--json").Expect(1).Decode(&report)
	return verdict.Failed[0].Seq, report.Diverged[0].Seq
}

func TestAChangedLogFailsReplayAndVerify(t *testing.T) {
	site, lines := recordedLog(t)
	seqOf := func(kind events.Type, after uint64) uint64 {
		return after + 1 + uint64(slices.IndexFunc(lines[after:], func(line string) bool { return strings.Contains(line, `"type":"`+string(kind)+`"`) }))
	}
	firstEnd := seqOf(events.TypeTurnEnd, 0)
	// Verify names the changed event, and replay the first decision that no longer follows from it.
	// Digits alone could also match in a time or a trace id.
	for _, change := range []struct {
		what, from, to string
		after          uint64
		in, noticedAt  events.Type
	}{
		{"the question", `\"1042`, `\"1043`, 0, events.TypeUserMessage, events.TypeModelRequest},
		{"the model's argument", `\"1042`, `\"1043`, 0, events.TypeModelResponse, events.TypeToolCall},
		{"the call's argument", "9007199254740993", "9007199254740992", 0, events.TypeToolCall, events.TypeToolCall},
		{"the result", ":1.10}", ":1.1}", 0, events.TypeToolResult, events.TypeModelRequest},
		{"the last reply", "merci", "adieu", firstEnd, events.TypeModelResponse, events.TypeTurnEnd},
	} {
		seq, changed := seqOf(change.in, change.after), slices.Clone(lines)
		changed[seq-1] = strings.Replace(changed[seq-1], change.from, change.to, 1)
		verified, replayed := faults(site, changed)
		equal(t, "verify with a change to "+change.what, verified, seq)
		equal(t, "replay with a change to "+change.what, replayed, seqOf(change.noticedAt, seq-1))
	}
}

func TestAMissingEventOrCutLineFailsReplayAndVerify(t *testing.T) {
	site, lines := recordedLog(t)
	for i, line := range lines {
		cutTo := func(size int) []string { return slices.Replace(slices.Clone(lines), i, i+1, line[:size]+"\n") }
		for what, damaged := range map[string][]string{
			"missing":   slices.Delete(slices.Clone(lines), i, i+1),
			"cut short": cutTo([]int{10, len(line) / 2, len(line) - 2}[i%3]),
			"the end":   cutTo(len(line) / 2)[:i+1],
		} {
			verified, replayed := faults(site, damaged)
			equal(t, "verify with a line that is "+what, verified, uint64(i+1))
			equal(t, "replay with a line that is "+what, replayed, uint64(i+1))
		}
	}
}

func TestALogReadsTheSameHoweverItWasSaved(t *testing.T) {
	site, lines := recordedLog(t)
	clean, shuffled := strings.Join(lines, ""), slices.Clone(lines)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	read := func(text string, commands ...string) (output string) {
		site.Write("log.jsonl", text)
		for _, command := range commands {
			output += site.Run(append(strings.Fields(command), "log.jsonl")...).Expect(0).Stdout
		}
		return output
	}
	commands := []string{"verify", "replay", "show", "export", "show --request 5"}
	want := read(clean, commands...)
	saved := map[string]string{
		"a BOM":          "\uFEFF" + clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":    "\n" + strings.Join(lines, " \n\n"),
		"no last ending": strings.TrimSpace(clean),
		"shuffled lines": strings.Join(shuffled, ""),
		"itself twice":   clean + clean,
	}
	for _, how := range slices.Sorted(maps.Keys(saved)) {
		equal(t, "a log with "+how, read(saved[how], commands...), want)
	}

	var rewritten strings.Builder
	for _, line := range shuffled {
		rewritten.WriteString(rewrite(t, line) + "\n")
	}
	contains(t, rewritten.String(), `{"actor": `, `\ud83d\udca1`)
	equal(t, "a rewritten log", read(rewritten.String(), "replay", "show"), read(clean, "replay", "show"))
	contains(t, site.Run("verify", "log.jsonl").Stdout, "1 verified")
	site.Write("log.jsonl", rewritten.String())
	contains(t, site.Run("verify", "log.jsonl").Expect(1).Stdout, "seq 1", "reformatted")
}

// rewrite formats a line as Python's json.dumps does with sort_keys.
func rewrite(t *testing.T, line string) string {
	value := jsontext.Value(line)
	if err := value.Format(jsontext.ReorderRawObjects(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)); err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`[^\x00-\x7f]`).ReplaceAllStringFunc(string(value), func(char string) (escaped string) {
		for _, unit := range utf16.Encode([]rune(char)) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}
