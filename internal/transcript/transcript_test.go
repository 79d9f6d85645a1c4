package transcript_test

import (
	"encoding/json/jsontext"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/plugins/strategy/react"
	"github.com/reel/reel/test/invariant"
)

const (
	hi      = `{"role":"user","content":"hi"}`
	done    = `{"role":"assistant","content":"done"}`
	calls   = `{"role":"assistant","content":null,"tool_calls":[{"id":"c","function":{"name":"refund","arguments":"{\"n\":1}"}}]}`
	answers = `{"role":"tool","tool_call_id":"c","content":"ok"}`
)

func of(messages ...string) string { return `{"messages":[` + strings.Join(messages, ",") + `]}` }

// played holds transcripts, and the conversation and last status of their logs.
var played = map[string]string{
	of(hi, calls, answers, done): `user:hi|assistant:+refund{"n":1}|tool:ok|assistant:done|completed`,
	of(hi, calls, answers):       `user:hi|assistant:+refund{"n":1}|tool:ok|cancelled`,
	of(hi, hi, done, done):       "user:hi|user:hi|assistant:done\n\ndone|completed",
	of(done, hi):                 "user:" + transcript.Opening + "|assistant:done|user:hi|cancelled",
	of(hi, done, `{"role":"system","content":"be brief"}`, done):    "user:hi|assistant:done|user:be brief|assistant:done|completed",
	of(hi, `{"role":"assistant","content":null,"refusal":"never"}`): "user:hi|assistant:never|failed",
	of(`{"role":"user","content":[{"type":"text","text":"看"},{"type":"image_url","image_url":{"url":"https://example.com/a.png"}},` +
		`{"type":"image_url","image_url":{"url":"data:image/gif;base64,R0lGODlh"}}]}`): "user:看\n[An image: https://example.com/a.png]+image/gif|cancelled",
	of(hi, `{"role":"assistant","function_call":{"name":"f","arguments":{"a":1}}}`, `{"role":"function","name":"f","content":""}`): `user:hi|assistant:+f{"a":1}|tool:|cancelled`,
	of(hi, `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f"}},{"id":"b","function":{"name":"g"}},{"id":"a","function":{"name":"h"}}]}`,
		`{"role":"tool","tool_call_id":"b","content":"2"}`, `{"role":"tool","tool_call_id":"a","content":"1"}`, `{"role":"tool","tool_call_id":"a","content":"3"}`,
		done): "user:hi|assistant:+f+g+h|tool:1|tool:2|tool:3|assistant:done|completed",
	of(hi, `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":"[]"}}]}`, answers, done): "user:hi|assistant:+f[]|" +
		"tool:This call was not run, because its arguments are not a valid JSON object: []. Correct it and call again.|assistant:done|completed",
}

// record returns a transcript's log, which must keep every invariant.
func record(t *testing.T, parsed *transcript.Transcript, base *events.Agent) (transcript.Recording, *session.State) {
	t.Helper()
	factories, err := registry.New(react.Factory())
	if err != nil {
		t.Fatal(err)
	}
	machine := session.NewMachine(factories)
	recording, err := parsed.Record(machine, base, time.Unix(1e9, 0).UTC())
	if err != nil {
		t.Fatal(err)
	}
	state, err := invariant.Log(machine, recording.Records)
	if err != nil || state.Turn != nil {
		t.Fatalf("the log is broken, or leaves a turn open: %v", err)
	}
	return recording, state
}

func parse(t *testing.T, line string) *transcript.Transcript {
	t.Helper()
	parsed, err := transcript.Parse([]byte(line))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func outline(state *session.State) string {
	var text strings.Builder
	for _, m := range state.History.Messages {
		fmt.Fprintf(&text, "%s:%s", m.Role, m.Content)
		for _, call := range m.Calls {
			text.WriteString("+" + call.Name + call.Arguments)
		}
		for _, image := range m.Images {
			text.WriteString("+" + image.MediaType)
		}
		text.WriteString("|")
	}
	return text.String() + string(state.Status())
}

func TestTranscriptsBecomeLogs(t *testing.T) {
	for line, want := range played {
		if _, state := record(t, parse(t, line), transcript.Bare("")); outline(state) != want {
			t.Errorf("%s\n got %q\nwant %q", line, outline(state), want)
		}
	}
}

func TestPiecesAreJoinedInLinearMemory(t *testing.T) {
	const pieces = 2000
	piece := strings.Repeat("x", 100)
	for _, role := range []string{"system", "assistant"} {
		line := of(append(slices.Repeat([]string{`{"role":"` + role + `","content":"` + piece + `"}`}, pieces), hi)...)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		parsed := parse(t, line)
		runtime.ReadMemStats(&after)
		whole := parsed.System
		if role == "assistant" {
			whole = parsed.Steps[1].Response.Text
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; strings.Count(whole, piece) != pieces || allocated > 200*uint64(len(line)) {
			t.Errorf("%s: a line of %d bytes became a text of %d, and allocated %d", role, len(line), len(whole), allocated)
		}
	}
}

func TestTheAgentIsLoosenedOnlyIfItWouldDepart(t *testing.T) {
	line := of(hi, calls, answers, done)
	for loosened, change := range map[string]func(*events.Agent){
		"":                           func(a *events.Agent) { a.Tools[0].Approve = true },
		"the turn reached max_steps": func(a *events.Agent) { a.MaxSteps = 1 },
		"a call to refund":           func(a *events.Agent) { a.Tools[0].Parameters = jsontext.Value(`{"required":["order"]}`) },
		"a call to refund would":     func(a *events.Agent) { a.Tools = nil },
		"a hook or the strategy": func(a *events.Agent) {
			a.Hooks = []events.Hook{{Name: "h", Points: []events.Point{events.PointTurn}, Worker: &events.Binding{Plugin: "h"}}}
		},
	} {
		agent := transcript.Bare("shop")
		agent.MaxSteps, agent.Tools = 5, []events.Tool{{Name: "refund", Plugin: "refund"}}
		change(agent)
		recording, state := record(t, parse(t, line), agent)
		if outline(state) != played[line] || !strings.HasPrefix(recording.Loosened, loosened) || (loosened == "") != (recording.Loosened == "") {
			t.Errorf("want it loosened by %q, but got %q and %s", loosened, recording.Loosened, outline(state))
		}
	}
}

func TestTheTranscriptDefinesTheAgent(t *testing.T) {
	_, state := record(t, parse(t, `{"id":7,"model":"m","user":"ann","created":1700000000,
		"tools":[{"type":"function","function":{"name":"f","description":"Does f.","parameters":{"type":"object"}}}],
		"messages":[{"role":"system","content":"a"},{"role":"developer","content":"b"},`+hi+`]}`), transcript.Bare(""))
	agent := state.Defined.Agent
	got := fmt.Sprintln(state.ID, state.Start.User, state.Now.Unix(), state.Start.Labels, agent.Model.Plugin, agent.System, agent.Tools[0].Description)
	if want := "7 ann 1700000000 map[imported:transcript] m a\n\nb Does f.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATopLevelSystemIsTakenAndOtherMembersAreNamed(t *testing.T) {
	for _, system := range []string{`"a"`, `[{"type":"text","text":"a"}]`} {
		parsed := parse(t, `{"system":`+system+`,"response":{},"tag":1,"none":null,"messages":[{"role":"system","content":"b"},`+hi+`]}`)
		if parsed.System != "a\n\nb" || !slices.Equal(parsed.Ignored, []string{"response", "tag"}) {
			t.Errorf("the prompt is %q, and %q are ignored", parsed.System, parsed.Ignored)
		}
	}
}

func TestTheSeedFollowsContentAlone(t *testing.T) {
	a, b, c := parse(t, of(hi)), parse(t, of(`{ "content": "h\u0069", "role": "user" }`)), parse(t, of(hi, done))
	if a.ID != b.ID || a.Seed != b.Seed || a.ID == c.ID {
		t.Errorf("the ids are %s, %s and %s", a.ID, b.ID, c.ID)
	}
}

func TestBadTranscriptsNameTheirFault(t *testing.T) {
	for line, want := range map[string]string{
		`{`:                                    "not one JSON object",
		`[]`:                                   "not a JSON object",
		`{"messages":7}`:                       "/messages has the wrong type: it must be a list",
		`{"created":"2027-01-04"}`:             "seconds since 1970",
		`{"model":4}`:                          "/model has the wrong type: it must be a string",
		`{"system":{}}`:                        `"system" must be text`,
		`{"id":"x"}`:                           `needs "messages"`,
		`{"id":"a.b","messages":[` + hi + `]}`: "is not allowed",
		`{"tools":[{}]}`:                       "tool 1 needs a function",
		of(hi, `{"role":"robot"}`):             `message 2: the role "robot"`,
		of(hi, answers):                        `message 2: the result for "c" answers no open call`,
		of(hi, calls, answers, answers):        "message 4: the result",
		of(hi, calls, done):                    `message 3: the assistant goes on, but its call "c" to refund has no result`,
		of(`{"role":"user","content":[{"type":"input_audio"}]}`): `"input_audio" cannot be stored`,
	} {
		if _, err := transcript.Parse([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

// FuzzParse holds that whatever parses becomes a sound log.
func FuzzParse(f *testing.F) {
	for line := range played {
		f.Add([]byte(line))
	}
	f.Add([]byte(of(hi, calls, hi, calls)))
	f.Add([]byte(of(hi, strings.Replace(calls, "{", `{"weight":0,`, 1), answers, done)))
	f.Fuzz(func(t *testing.T, line []byte) {
		if parsed, err := transcript.Parse(line); err == nil {
			record(t, parsed, transcript.Bare(""))
		}
	})
}
