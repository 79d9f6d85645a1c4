package events_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the golden log")

const (
	goldenPath = "testdata/golden.jsonl"
	// numbers has what a float64 would change.
	numbers = `[12345678901234567890123,0.10000000000000000001,1.0,-0,1e999]`
)

// golden has every field of every type set. Stored logs hold these names, so none may change within a version.
func golden() []events.Event {
	at := time.Date(2030, 1, 2, 3, 4, 5, 678901000, time.UTC)
	run := events.Run{StartedAt: at, EndedAt: at.Add(time.Second)}
	binding := events.Binding{Plugin: "p", Use: "http", Version: "1", Route: "r", Timeout: events.Duration(90 * time.Second), Retries: 2, Requires: []string{"c"},
		Digest: "d0", Price: &events.Price{Input: 2.5, Output: 10, Cached: new(0.0)}}
	opaque := events.Opaque{Format: "chat", Data: jsontext.Value(`{"z":1,"a":` + numbers + `}`)}
	sent := events.Sent{Adapter: "openai", Version: "1", Params: `{"model":"m"}`, SHA256: "ab"}
	failure := events.Failure{Kind: events.KindRateLimit, Message: "slow down", Retryable: true, RetryAfter: events.Duration(1500 * time.Millisecond), Status: 429, NotRun: true}
	usage := events.Usage{Input: 1<<53 + 1, Output: 2, Cached: 3}
	spend := events.Spend{Steps: 1, Tokens: 2, Cost: 0.25, Time: events.Duration(time.Minute)}
	images := []events.Image{{MediaType: "image/png", Data: []byte{0x89, 'P'}}}
	consult, question := events.Consult{Point: events.PointStep, Hook: "h"}, &events.Question{Model: "p", System: "s", Text: "t"}
	var log []events.Event
	for i, payload := range []events.Payload{
		&events.SessionStart{Seed: "5eed", Origin: "o", User: "ada", Labels: map[string]string{"z": "1", "a": "2", "m": "3"},
			Extra:  events.Provenance{Reel: "v1", Environment: "prod", Plugins: map[string]string{"p": "http@1"}},
			Parent: &events.Parent{SessionID: "s", Seq: 7, Depth: 1, Room: 2, Budget: spend, Guarded: []string{"t"}}},
		&events.Agent{Name: "shop", System: "Help.", Model: binding, MaxSteps: 9, Strategy: events.Strategy{Use: "react", Settings: jsontext.Value(`{}`), Worker: &binding},
			Models: []events.Binding{binding}, Budget: events.Budget{Turn: spend, Session: spend}, ApprovalTimeout: spend.Time, MaxDepth: 3, Team: []*events.Agent{{Name: "peer"}},
			Hooks: []events.Hook{{Name: "h", Points: events.Points, Use: "u", Settings: jsontext.Value(`{}`), Worker: &binding}},
			Tools: []events.Tool{{Name: "t", Description: "d", Parameters: jsontext.Value(`{"enum":` + numbers + `}`),
				Binding: binding, Idempotent: true, Approve: true, Probe: true, Agent: true}}},
		&events.UserMessage{Content: "<é> & \"😀\"\r\n\u2028\x00", Images: images, Mode: events.ModeSteer, Key: "k", Traceparent: "00-1-2-01"},
		&events.TurnStart{Turn: 1, Agent: "shop"},
		&events.ModelRequest{Model: "p", Step: 1, Messages: 1, Digest: "d1", Question: question, Consult: consult},
		&events.AttemptFailed{Attempt: 1, Error: failure, Request: sent, Run: run},
		&events.Retry{Attempt: 2, At: at},
		&events.ModelResponse{Text: "t", Reasoning: "r", Calls: []events.Call{{ID: "c", Name: "t", Arguments: `{ "n": ` + numbers, Opaque: opaque}},
			Finish: events.FinishToolCalls, Usage: usage, Opaque: opaque, Logprobs: jsontext.Value(numbers), ID: "id", Model: "m",
			Request: sent, FirstToken: events.Duration(time.Millisecond), Run: run},
		&events.ToolCall{ID: "c", Name: "t", Arguments: "{}", Child: "s-1-9"},
		&events.ApprovalRequested{Reason: events.HoldListed, Detail: "d", ExpiresAt: at, Child: &events.ChildHold{Seq: 1, Tool: "t", Arguments: "{}", Detail: "d"}},
		&events.Approval{Approved: true, Reason: "fine", Key: "k"},
		&events.ToolStarted{Nonce: "n"},
		&events.ToolResult{Content: `,"hash":"x"}`, IsError: true, Unknown: true, Settles: []uint64{3}, Run: run,
			Images: images, Child: &events.ChildOutcome{Spent: spend, Guarded: []string{"t"}}},
		&events.ToolSettled{Failed: true, Content: "c", Key: "k"},
		&events.Note{Content: "n"},
		&events.Custom{Name: "acme.ping", Data: jsontext.Value(numbers)},
		&events.CapabilityCall{Kind: "capability", Binding: binding, Arguments: "{}", Idempotent: true, Ordinal: 1, Consult: consult},
		&events.CapabilityResult{Content: "c", IsError: true, Unknown: true, Run: run},
		&events.HookDecision{Consult: consult,
			Reason: "r", Memo: "m", Verdict: events.Ask, Arguments: "{}", Expires: spend.Time, Content: new(""), Withheld: true, Ask: question, Stop: events.Failed,
			Section: new(""), Note: "n", Tools: []string{}, Model: "p", Compact: &events.Compaction{Drop: 1, Summary: "s", Prune: 2, Clip: 3, Freed: 4}},
		&events.Step{Action: events.HandOver, Error: "e", Note: "n", Model: "p", Question: question, Agent: "peer", Memo: "m"},
		&events.Fork{SessionID: "s", Seq: 3, Seed: "5eed", Agent: &events.Agent{Name: "shop"}, LiveTools: true,
			Answers: []events.RecordedAnswer{{Tool: "t", Arguments: "{}", Result: events.ToolResult{Content: "c", Recorded: true}}}},
		&events.ModelRebound{Binding: binding},
		&events.Steer{},
		&events.Timer{},
		&events.Feedback{Rating: new(0.0), Comment: "c", Correction: "c", Key: "k"},
		&events.ModelPartial{Text: "t"},
		&events.Cancel{Key: "k"},
		&events.ModelError{Error: failure},
		&events.TurnEnd{Status: events.Failed, Error: "e", Usage: usage, Cost: 0.25, Digest: "d2"},
		&events.SessionErased{Previous: "ecc1315b5cb7ddf6c857f68192e2383380db0647e5ec6feeed163b081adfef25"},
	} {
		log = append(log, events.Event{
			SessionID: "s-1", Seq: uint64(i + 1), Time: at, Actor: "a", Cause: uint64(i), TraceID: "t", Input: i%2 == 1, More: i%2 == 1 && payload.Type() != events.TypeSessionErased, Payload: payload,
		})
	}
	return log
}

func read(t testing.TB) (records []events.Record) {
	t.Helper()
	text, err := os.ReadFile(goldenPath)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		records = append(records, decode(t, strings.TrimSuffix(string(line), "\n")))
	}
	return records
}

func decode(t testing.TB, line string) events.Record {
	t.Helper()
	e, err := events.Decode([]byte(line))
	if err != nil {
		t.Fatalf("%v in %s", err, line)
	}
	return events.Record{Event: e, Line: []byte(line)}
}

func TestTheGoldenLogPinsTheFormat(t *testing.T) {
	log := golden()
	var text []byte
	var previous string
	for i := range log {
		var err error
		if text, err = events.Seal(text, &log[i], previous); err != nil {
			t.Fatal(err)
		}
		previous = log[i].Hash
	}
	if *rewrite {
		if err := os.WriteFile(goldenPath, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	records, lines := read(t), bytes.Split(text, []byte("\n"))
	if len(records) != len(log) {
		t.Fatalf("the golden log has %d events, want %d", len(records), len(log))
	}
	for i, r := range records {
		if !bytes.Equal(r.Line, lines[i]) {
			t.Errorf("stored as\n%s\nwant\n%s", lines[i], r.Line)
		}
		if !reflect.DeepEqual(r.Event, log[i]) {
			t.Errorf("%s reads back as %+v, want %+v", r.Type(), r.Payload, log[i].Payload)
		}
	}
	if n := bytes.Count(text, []byte(numbers)); n != 6 {
		t.Errorf("the numbers are verbatim in %d places, want 6", n)
	}
}

func TestEveryTypeIsPinnedAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/log-format.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range events.Types() {
		if !slices.ContainsFunc(golden(), func(e events.Event) bool { return e.Type() == kind }) {
			t.Errorf("%s is not in the golden log", kind)
		}
		if !bytes.Contains(manual, []byte("`"+kind+"`")) {
			t.Errorf("%s is not in docs/log-format.md", kind)
		}
	}
}

func TestTheHashIsAsDocumented(t *testing.T) {
	var previous string
	for _, r := range read(t) {
		body := r.Line[:bytes.LastIndex(r.Line, []byte(`,"hash":"`))]
		if previous = fmt.Sprintf("%x", sha256.Sum256(append([]byte(previous), body...))); previous != r.Hash {
			t.Fatalf("seq %d has the hash %s, want %s", r.Seq, r.Hash, previous)
		}
	}
}

func TestATombstoneVerifiesAfterAnyPartOfItsSession(t *testing.T) {
	log := read(t)
	tombstone := log[len(log)-1]
	for n := range len(log) {
		if err := events.Verify(append(log[:n:n], tombstone)); err != nil {
			t.Errorf("after %d events: %v", n, err)
		}
	}
	changed := decode(t, strings.Replace(string(tombstone.Line), `"previous":"e`, `"previous":"f`, 1))
	if events.Verify([]events.Record{changed}) == nil {
		t.Error("a changed tombstone verifies")
	}
}

func TestVerifyNamesTheDamagedSeq(t *testing.T) {
	edit := func(old, replacement string) func([]events.Record) []events.Record {
		return func(log []events.Record) []events.Record {
			log[8] = decode(t, strings.Replace(string(log[8].Line), old, replacement, 1))
			return log
		}
	}
	if err := events.Verify(read(t)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		damage func([]events.Record) []events.Record
		seq    uint64
		reason string
	}{
		"changed argument": {edit(`"{}"`, `"{ }"`), 9, "hash"},
		"changed time":     {edit("2030", "2031"), 9, "hash"},
		"reformatted":      {edit(`"v":1`, `"v": 1`), 9, "hash"},
		"no hash":          {edit(`"hash"`, `"hush"`), 9, "hash"},
		"missing first":    {func(log []events.Record) []events.Record { return log[1:] }, 1, "missing"},
		"missing event":    {func(log []events.Record) []events.Record { return slices.Delete(log, 4, 5) }, 5, "missing"},
		"repeated event":   {func(log []events.Record) []events.Record { return slices.Insert(log, 4, log[3]) }, 4, "two"},
		"cut in a commit":  {func(log []events.Record) []events.Record { return log[:4] }, 5, "missing"},
	} {
		err := events.Verify(c.damage(read(t)))
		if damage, ok := errors.AsType[*events.CorruptError](err); !ok || damage.Seq != c.seq || !strings.Contains(damage.Reason, c.reason) {
			t.Errorf("%s: got %v, want %q at seq %d", name, err, c.reason, c.seq)
		}
	}
}
