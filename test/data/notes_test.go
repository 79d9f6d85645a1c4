//go:build unix

package data

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/dataset"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/harness"
)

func TestASteeredTurnKeepsItsSteerAndIsSkipped(t *testing.T) {
	t.Parallel()
	pay := fleet.Idempotent("pay")
	f, gate := fleet.New(t, pay), fleet.NewGate()
	f.Process().Kernel().Model(fleet.Obedient).Tool(pay, gate.Run)
	message := f.Post("s", "call pay")
	<-gate.Entered
	_, err := f.Send(f.Context(), "s", client.Message{Content: "in euros", Mode: events.ModeSteer})
	must(t, err)
	gate.Open()
	f.Wait("s", message)

	var line bytes.Buffer
	_, err = dataset.WriteCases(&line, f.Records("s"))
	must(t, err)
	c, err := dataset.ParseCase(line.Bytes())
	must(t, err)
	contains(t, line.String(), `"message":"call pay","steers":["in euros"]`)
	contains(t, c.Skip(), "the user steered the turn")
}

const advised = `
  critic: {use: reflect}
  planner: {use: plan-execute}
  shape: {use: json-reply, schema: {type: object}}
agents:
  reflect: {model: model, strategy: critic}
  plan: {model: model, strategy: planner}
  json: {model: model, system: Help., hooks: [shape]}
`

// drafter gets a message "hard" wrong until it is told to try again. It writes JSON only if its prompt asks for that.
func drafter(r *harness.Request) harness.Reply {
	first, last := r.Messages[0].Content, r.Last().Content
	switch {
	case strings.HasPrefix(first, "You review") && strings.Contains(last, "final"):
		return harness.Reply{Text: "APPROVED"}
	case strings.HasPrefix(first, "You review"):
		return harness.Reply{Text: "Too short."}
	case strings.HasPrefix(first, "Plan how"):
		return harness.Reply{Text: "1. Look\n2. Think"}
	case last == "hard" || strings.Contains(last, "Do only step"):
		return harness.Reply{Text: "draft"}
	case strings.Contains(first, "JSON Schema"):
		return harness.Reply{Text: "{}"}
	}
	return harness.Reply{Text: "final"}
}

func TestDraftsAreNotTaughtAndTheirTurnsNotRun(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	plugins, _, _ := strings.Cut(harness.Config(harness.NewProvider(t, drafter)), "\nagents:")
	site.Write("reel.yaml", plugins+advised)
	weights := regexp.MustCompile(`"content":"([^"]*)","weight":(\d)`)
	for _, turn := range []struct{ agent, message, taught string }{
		{"reflect", "hard", "draft:0 final:1"}, {"reflect", "easy", "final:1"},
		{"json", "hard", "draft:0 {}:1"}, {"json", "easy", "{}:1"},
		{"plan", "hard", "draft:0 draft:0 final:1"},
	} {
		id := turn.agent + "-" + turn.message
		site.Run("run", "--agent", turn.agent, "--session", id, turn.message).Expect(0)
		var got []string
		for _, match := range weights.FindAllStringSubmatch(site.Run("export", id, "--format", "sft").Expect(0).Stdout, -1) {
			got = append(got, match[1]+":"+match[2])
		}
		if strings.Join(got, " ") != turn.taught {
			t.Errorf("%s has the weights %q, want %q", id, got, turn.taught)
		}
	}

	site.Write("cases.jsonl", site.Run("export", "--all", "--format", "eval").Expect(0).Stdout)
	contains(t, site.Run("eval", "cases.jsonl").Expect(0).Stdout, "2 passed, 0 failed, 3 skipped",
		"reflect-hard/1 is skipped: the strategy added a note", "plan-hard/1 is skipped: the strategy", "json-hard/1 is skipped: the hook shape")
	contains(t, site.Run("eval", "cases.jsonl", "--json").Expect(0).Stdout, `"reason": "the hook shape added a note during the turn"`)
}
