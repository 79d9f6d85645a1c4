//go:build unix

// Package data tests what goes into reel and comes out of it, through the real binary.
package data

import (
	"encoding/json/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.2000q lacks %q", text, part)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, lines string) (all []T) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var value T
		must(t, json.Unmarshal([]byte(line), &value))
		all = append(all, value)
	}
	return all
}

func TestExportsImportAsTheyAre(t *testing.T) {
	t.Parallel()
	from, to := harness.NewSite(t), harness.NewSite(t)
	from.Configure(harness.NewProvider(t, harness.Obey))
	from.Run("run", "--session", "s", "one").Expect(0)
	to.Write("short.jsonl", "\ufeff"+strings.ReplaceAll(from.Run("export", "s").Stdout, "\n", "\r\n\r\n"))
	from.Run("run", "--session", "s", "two").Expect(0)
	long := from.Run("export", "s").Stdout
	to.Write("long.jsonl", long)
	to.Write("edited.jsonl", strings.Replace(long, "two", "too", 1))
	from.Run("run", "--data", "other", "--session", "s", "three").Expect(0)
	to.Write("other.jsonl", from.Run("export", "--data", "other", "s").Stdout)

	contains(t, to.Run("import", "edited.jsonl").Expect(1).Stderr, "edited.jsonl: session s is damaged at seq 8")
	contains(t, to.Run("import", "short.jsonl", "long.jsonl", "long.jsonl", "short.jsonl").Expect(0).Stdout, "1 imported, 1 extended, 2 unchanged")
	contains(t, to.Run("import", "other.jsonl").Expect(1).Stderr, "another session has the id s")
	if got := to.Run("export", "s").Stdout; got != long {
		t.Errorf("the import changed the log:\n%s", got)
	}
}

func TestBadLinesAreNamedAndTheRestImported(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Write("t.jsonl", "\ufeff"+`{"id":"a","messages":[{"role":"user","content":"hi"}]}`+"\r\n\r\n"+
		`{"id":"b","messages":[{"role":"user","content":"hi"},{"role":"tool"}]}`+"\r\n"+`{"messages":[{"role":"user","content":"no id"}]}`)
	site.Write("empty.jsonl", "\n")
	site.Write("clash.jsonl", `{"id":"a","messages":[{"role":"user","content":"else"}]}`)
	first := site.Run("import", "t.jsonl", "empty.jsonl").Expect(2)
	contains(t, first.Stdout+first.Stderr, "2 imported, 0 extended, 0 unchanged, 1 failed", "t.jsonl:3: message 2:", "empty.jsonl: it holds no events")
	contains(t, site.Run("import", "t.jsonl", "--agent", "other", "--json").Expect(2).Stdout, `"unchanged": 2`, `"line": 3`)
	contains(t, site.Run("import", "clash.jsonl").Expect(1).Stderr, "clash.jsonl:1: another session has the id a")
	contains(t, site.Run("verify", "--all").Expect(0).Stdout, "2 verified")
}

func TestAnotherFormatIsNamedOnce(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	for text, format := range map[string]string{
		"[\n{},\n{}\n]": "a JSON array", "[{},{}]": "an array", "{\n \"messages\": []\n}": "indented JSON", "\x1f\x8b\x08\n\x00": "gzip",
	} {
		site.Write("in", text)
		if said := site.Run("import", "in").Expect(2).Stderr; !strings.Contains(said, format) || strings.Count(said, "\n") != 1 {
			t.Errorf("for %s, it says %q", format, said)
		}
	}
}

func TestWeightsSurviveAnImportAndIgnoredMembersAreNoted(t *testing.T) {
	t.Parallel()
	const messages = `"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"bad","weight":0},` +
		`{"role":"user","content":"b"},{"role":"assistant","content":"good","weight":1}]}` + "\n"
	site := harness.NewSite(t)
	site.Write("in.jsonl", `{"id":"s","response":1,`+messages+`{"id":"t","response":2,`+messages)
	if said := site.Run("import", "in.jsonl").Expect(0).Stderr; strings.Count(said, `the member "response" is not imported`) != 1 {
		t.Errorf("it says %q", said)
	}
	if got := site.Run("export", "s", "--format", "sft").Expect(0).Stdout; got != "{"+messages {
		t.Errorf("the example is %s", got)
	}
	site.Audit()
}

func TestAnImportedTurnNeverRuns(t *testing.T) {
	t.Parallel()
	pay := fleet.Idempotent("pay")
	from, gate := fleet.New(t, pay), fleet.NewGate()
	from.Process().Kernel().Model(fleet.Obedient).Tool(pay, gate.Run)
	message := from.Post("s", "call pay")
	<-gate.Entered
	running := from.Records("s")
	gate.Open()
	from.Wait("s", message)

	for name, thaw := range map[string]func(*fleet.Fleet) error{
		"a longer copy": func(to *fleet.Fleet) error {
			_, err := to.Import(to.Context(), from.Records("s"), running)
			return err
		},
		"a cancel": func(to *fleet.Fleet) error {
			_, err := to.Do(to.Context(), api.Command{SessionID: "s", Cancel: &events.Cancel{Key: "k"}})
			return err
		},
	} {
		to, here := fleet.New(t, pay), fleet.NewGate()
		here.Open()
		to.Process().Model(fleet.Obedient).Tool(pay, here.Run)
		first := to.Process().Kernel()
		imported, err := to.Import(to.Context(), running, nil)
		must(t, err)
		first.Stop()
		to.Process().Kernel() // one that knows only what the log says
		_, refusal := to.Send(to.Context(), "s", client.Message{Content: "more"})
		latest, err := to.Log.Latest(to.Context(), "s")
		must(t, err)
		if !imported.Frozen || latest.NeedsKernel() || !protocol.Is(refusal, protocol.CodeConflict) {
			t.Errorf("the turn is not frozen: %+v, %v", imported, refusal)
		}
		// A kernel would offer an adopted call after a heartbeat's time.
		time.Sleep(protocol.BeatEvery + 500*time.Millisecond)
		must(t, thaw(to))
		if turn := to.Ask("s", "hello"); turn.Status != events.Completed || len(here.Entered) > 0 {
			t.Errorf("after %s, the next turn is %s, and the tool ran %d times", name, turn.Status, len(here.Entered))
		}
		to.Check("s")
	}
}

func TestAirlineConversationsImportVerifyAndReplay(t *testing.T) {
	t.Parallel()
	site, path := harness.NewSite(t), testenv.Shared(t, "data/airline/conversations.jsonl")
	contains(t, site.Run("import", path, path).Expect(0).Stdout, "120 imported, 0 extended, 120 unchanged, 0 failed")
	contains(t, site.Run("verify", "--all").Expect(0).Stdout, "120 verified")
	contains(t, site.Run("replay", "--all").Expect(0).Stdout, "120 identical")
	log := harness.ParseLog(t, []byte(site.Run("export", "--all").Expect(0).Stdout))
	responses, results := harness.Payloads[*events.ModelResponse](log), harness.Payloads[*events.ToolResult](log)
	if len(responses) != 1698 || len(results) != 810 || slices.ContainsFunc(results, func(r *events.ToolResult) bool { return r.IsError }) {
		t.Errorf("the logs have %d responses and %d results, or a result is reel's own", len(responses), len(results))
	}

	// What is exported for fine-tuning is the recording, up to its last answered turn.
	type chat struct {
		Messages []harness.Message `json:"messages"`
	}
	text, err := os.ReadFile(path)
	must(t, err)
	recorded := decode[chat](t, string(text))
	examples := decode[chat](t, site.Run("export", "--all", "--format", "sft").Expect(0).Stdout)
	for i, example := range examples {
		if !slices.ContainsFunc(recorded, func(c chat) bool {
			return len(c.Messages) > len(example.Messages) && reflect.DeepEqual(c.Messages[:len(example.Messages)], example.Messages)
		}) {
			t.Errorf("example %d does not begin any recording", i)
		}
	}
	if len(examples) != 120 {
		t.Errorf("there are %d examples", len(examples))
	}
}

func TestATranscriptBacktestsAgainstTheConfigThatItCameUnder(t *testing.T) {
	t.Parallel()
	site, model, refund := harness.NewSite(t), harness.NewProvider(t, harness.Obey), harness.NewTool(t, "refund", harness.Returns("live"))
	site.Write("reel.yaml", harness.Config(model, harness.With(refund, "description: Refunds."))+"    system: Help.\n    approve: [refund]\n")
	site.Write("t.jsonl", `{"id":"a","messages":[{"role":"user","content":"hi"},`+
		`{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"refund","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c","content":"ok"}]}`)
	site.Run("import", "t.jsonl").Expect(0)
	site.Run("replay", "--all", "--against", "reel.yaml").Expect(0)
	if model.Count()+refund.Count() > 0 {
		t.Error("the import or the backtest called a model or a tool")
	}
	contains(t, site.Run("run", "--session", "a", "more").Expect(0).Stdout, "you said: more")

	// A session that has gone on is still under the same definition.
	if again := site.Run("import", "t.jsonl").Expect(0); strings.Contains(again.Stderr, "definition") {
		t.Errorf("the same config gets a note: %s", again.Stderr)
	}
	site.Write("reel.yaml", harness.Config(model)+"    system: Hinder.\n")
	other := site.Run("import", "t.jsonl").Expect(0)
	contains(t, other.Stdout+other.Stderr, "1 unchanged", "t.jsonl:1: session a keeps the definition that it was first imported under")
}
