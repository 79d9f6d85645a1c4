package session_test

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/invariant"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the transcripts in testdata")

// TestTranscripts runs each file in testdata against shopAgent. A line that starts with ">" is an input, and
// the indented lines below it are what came of it. "@7" names the seq that an input is about; the default is
// the latest model request, or for a person's input the only call in question.
//
//	user TEXT                         agent max_steps=N system=TEXT strategy=NAME
//	reply TEXT                        calls [finish=WHY] ID TOOL ARGUMENTS | ...   ("-" is no id)
//	claim NONCE                       result TEXT, error TEXT
//	fail KIND [retryable=y] [not_run=y] [after=3s] [attempt=N]
//	approve, deny REASON, cancel      resolve succeeded|failed TEXT
//	invoke CAPABILITY n=ORDINAL       team [hook=POINT,...] [budget=JSON] [expires=3s]   (teamAgent, with a hook in a worker)
//	timer, partial TEXT               waits TOOL n=SEQ   (a child session does)
//	history                           (prints the conversation)
//
// A person's input takes key=KEY, to be repeated by, and a message takes mode=MODE.
func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := transcribe(t, string(want))
			if *rewrite {
				err = os.WriteFile(path, []byte(got), 0o644)
			} else if diff := gocmp.Diff(string(want), got); diff != "" {
				err = fmt.Errorf("the transcript differs; if that is meant, run with -rewrite (-want +got):\n%s", diff)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func transcribe(t *testing.T, script string) string {
	d := newDriver(t, shopAgent())
	var out strings.Builder
	for line := range strings.Lines(script) {
		if !strings.HasPrefix(line, " ") {
			out.WriteString(line)
		}
		if input, ok := strings.CutPrefix(line, "> "); ok {
			for _, result := range d.obey(t, parse(input)) {
				fmt.Fprintf(&out, "  %s\n", strings.TrimRight(strings.ReplaceAll(result, "\n", `\n`), " "))
			}
		}
	}
	state, err := invariant.Log(machine, d.log)
	if err == nil {
		err = invariant.SameState(&d.state, state)
	}
	if err != nil {
		t.Error(err)
	}
	return out.String()
}

type command struct {
	seq        uint64
	verb, text string
	options    map[string]string
}

func parse(line string) command {
	c := command{options: map[string]string{}}
	var words []string
	for word := range strings.FieldsSeq(line) {
		if seq, ok := strings.CutPrefix(word, "@"); ok {
			c.seq, _ = strconv.ParseUint(seq, 10, 64)
		} else if name, value, ok := strings.Cut(word, "="); ok {
			c.options[name] = value
		} else {
			words = append(words, word)
		}
	}
	c.verb, c.text = words[0], strings.Join(words[1:], " ")
	return c
}

func (d *driver) obey(t *testing.T, c command) (lines []string) {
	if c.verb == "history" {
		for _, m := range d.state.History.Messages {
			text := []byte(m.Content)
			for _, call := range m.Calls {
				text = fmt.Appendf(text, "[%s %s]", call.ID, call.Name)
			}
			lines = append(lines, fmt.Sprintf("%s: %s", strings.TrimSpace(string(m.Role)+" "+m.CallID), text))
		}
		return lines
	}
	payload := d.input(t, &c)
	records, err := d.feed(t, c.seq, payload)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return []string{fmt.Sprintf("refused (%s): %v", refusal.Code, err)}
	} else if err != nil {
		return []string{"ignored: " + err.Error()}
	}
	for _, r := range records {
		name := string(r.Type())
		if r.Cause != 0 {
			name += fmt.Sprintf(" @%d", r.Cause)
		}
		lines = append(lines, fmt.Sprintf("%d %s %s", r.Seq, name, describe(&r.Event)))
	}
	return append(lines, d.standing())
}

func (d *driver) input(t *testing.T, c *command) events.Payload {
	key := cmp.Or(c.options["key"], d.now.String())
	switch c.verb {
	case "agent":
		agent := shopAgent()
		steps, _ := strconv.Atoi(c.options["max_steps"])
		agent.System, agent.MaxSteps, agent.Strategy.Use = c.options["system"], cmp.Or(steps, agent.MaxSteps), cmp.Or(c.options["strategy"], "react")
		return agent
	case "team":
		agent := teamAgent()
		if points := c.options["hook"]; points != "" {
			agent.Hooks = []events.Hook{inWorker("guard")}
			for point := range strings.SplitSeq(points, ",") {
				agent.Hooks[0].Points = append(agent.Hooks[0].Points, events.Point(point))
			}
		}
		_ = json.Unmarshal([]byte(c.options["budget"]), &agent.Budget)
		_ = agent.ApprovalTimeout.UnmarshalText([]byte(c.options["expires"]))
		return agent
	case "timer":
		return &events.Timer{}
	case "user":
		return &events.UserMessage{Content: c.text, Key: key, Mode: events.Mode(c.options["mode"])}
	case "cancel":
		return &events.Cancel{Key: key}
	case "approve", "deny":
		return &events.Approval{Approved: c.verb == "approve", Reason: c.text, Key: key}
	case "resolve":
		outcome, content, _ := strings.Cut(c.text, " ")
		return &events.ToolSettled{Failed: outcome == "failed", Content: content, Key: key}
	}
	c.seq = cmp.Or(c.seq, d.request())
	finish, usage := events.Finish(c.options["finish"]), events.Usage{Input: 10, Output: 1}
	switch c.verb {
	case "reply":
		return &events.ModelResponse{Text: c.text, Finish: cmp.Or(finish, events.FinishStop), Usage: usage}
	case "calls":
		response := &events.ModelResponse{Finish: cmp.Or(finish, events.FinishToolCalls), Usage: usage}
		for call := range strings.SplitSeq(c.text, " | ") {
			words := append(strings.SplitN(call, " ", 3), "")
			response.Calls = append(response.Calls, events.Call{ID: strings.Trim(words[0], "-"), Name: words[1], Arguments: words[2]})
		}
		return response
	case "invoke":
		ordinal, _ := strconv.Atoi(c.options["n"])
		return capabilityCall(c.text, ordinal)
	case "partial":
		return &events.ModelPartial{Text: c.text}
	case "waits":
		seq, _ := strconv.ParseUint(c.options["n"], 10, 64)
		return &events.ApprovalRequested{Reason: events.HoldChild, Child: &events.ChildHold{Seq: seq, Tool: c.text}}
	case "claim":
		return &events.ToolStarted{Nonce: c.text}
	case "result", "error":
		return &events.ToolResult{Content: c.text, IsError: c.verb == "error"}
	case "fail":
		effect, _ := d.state.Effect(c.seq)
		attempt, _ := strconv.Atoi(c.options["attempt"])
		after, _ := time.ParseDuration(c.options["after"])
		return &events.AttemptFailed{Attempt: cmp.Or(attempt, effect.Attempt), Error: events.Failure{
			Kind: events.FailureKind(c.text), Message: c.text + " trouble",
			Retryable: c.options["retryable"] != "", NotRun: c.options["not_run"] != "", RetryAfter: events.Duration(after),
		}}
	}
	t.Fatalf("there is no input %q", c.verb)
	return nil
}

// describe shows a decision's payload. An input's is in the line above it.
func describe(e *events.Event) string {
	if e.Input {
		return ""
	}
	switch p := e.Payload.(type) {
	case *events.ModelRequest:
		return fmt.Sprintf("step %d, %d messages, digest %.8s", p.Step, p.Messages, p.Digest)
	case *events.CapabilityCall:
		return fmt.Sprintf("%s %s at %s", p.Kind, p.Plugin, p.Point)
	case *events.Retry:
		return fmt.Sprintf("attempt %d in %s", p.Attempt, p.At.Sub(e.Time).Truncate(time.Millisecond))
	case *events.ToolCall:
		return p.ID + " " + p.Name + " " + p.Arguments
	case *events.ToolResult:
		return flagged("error ", p.IsError) + flagged("unknown ", p.Unknown) + flagged(fmt.Sprintf("settles%v ", p.Settles), len(p.Settles) > 0) + "- " + p.Content
	case *events.TurnEnd:
		return fmt.Sprintf("%s, %d+%d tokens %s", p.Status, p.Usage.Input, p.Usage.Output, flagged("- "+p.Error, p.Error != ""))
	}
	text, _ := json.Marshal(e.Payload)
	return string(text)
}

func flagged(word string, set bool) string {
	if set {
		return word
	}
	return ""
}

// standing shows the status, what workers are asked to do, and what needs a person.
func (d *driver) standing() string {
	turn := d.state.TurnOf(0)
	text := []byte("= " + turn.Status)
	for _, effect := range d.state.Effects() {
		text = fmt.Appendf(text, ", run %d on %s%s", effect.Seq, effect.Name, flagged(" (claimed)", effect.Nonce != ""))
	}
	for _, call := range turn.Pending {
		text = fmt.Appendf(text, ", held %d", call.Seq)
	}
	for _, call := range turn.Unknown {
		text = fmt.Appendf(text, ", unknown %d", call.Seq)
	}
	return string(text)
}
