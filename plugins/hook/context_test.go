package hook_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

var long = strings.Repeat("x", 1000)

func TestWindow(t *testing.T) {
	turn := conversation(user("a"), reply("1"), user("b"), step("{}", "r"), reply("2"), user("c"), step("{}", "r"))
	expect(t, "at the limit", advise(t, "window", `{"max_messages":9}`, turn), events.Advice{})
	expect(t, "past it", advise(t, "window", `{"max_messages":8}`, turn).Compact, &events.Compaction{Drop: 6})
	expect(t, "the latest step stays whole", advise(t, "window", `{"max_bytes":1}`, turn).Compact, &events.Compaction{Drop: 7})
}

func TestSummarize(t *testing.T) {
	const settings = `{"max_bytes":1000}`
	turn := conversation(user("My name is Ann. "+long), reply("Hello."), user("Who am I?"))
	if question := advise(t, "summarize", settings, turn).Ask; !strings.Contains(question.Text, "Ann") || !strings.Contains(question.Text, "Hello.") || len(question.Text) > 1100 {
		t.Errorf("the question is %q", question.Text)
	}
	turn.Answer = &plugin.Answer{Text: "She is Ann."}
	expect(t, "answered", advise(t, "summarize", settings, turn).Compact, &events.Compaction{Drop: 2, Summary: "She is Ann."})

	turn.Answer = &plugin.Answer{Error: "down"}
	expect(t, "dropped", advise(t, "summarize", `{"max_bytes":1000,"on_failure":"drop"}`, turn).Compact, &events.Compaction{Drop: 2})
	kept := advise(t, "summarize", settings, turn)
	expect(t, "kept", kept.Compact, nil)
	turn.Answer, turn.Memo = nil, kept.Memo
	expect(t, "the next step", advise(t, "summarize", settings, turn), events.Advice{})
	expect(t, "nothing to gain", advise(t, "summarize", settings, conversation(user(long), step("{}", long))), events.Advice{})
}

func TestPrune(t *testing.T) {
	const settings = `{"keep":1,"block":2}`
	one := step("{}", long)
	expect(t, "half a block", advise(t, "prune", settings, conversation(user("a"), step("{}", "blanked"), one, one)), events.Advice{})
	expect(t, "a block", advise(t, "prune", settings, conversation(user("a"), one, one, one)).Compact, &events.Compaction{Prune: 5})
	expect(t, "not yet seen", advise(t, "prune", settings, conversation(user("a"), step("{}", long, long, long, long))), events.Advice{})
}

func TestShrink(t *testing.T) {
	overflowed := func(turn *plugin.Turn) *events.Compaction {
		turn.Failure = &events.Failure{Kind: events.KindContextOverflow}
		return advise(t, "shrink", "", turn).Compact
	}
	expect(t, "a long history", overflowed(conversation(user(long), reply(long), user(long+"b"), reply("2"), user("c"))), &events.Compaction{Drop: 2})
	expect(t, "a long result", overflowed(conversation(user("a"), step("{}", strings.Repeat(long, 9)))), &events.Compaction{Clip: 3000})
}

func TestLoopGuard(t *testing.T) {
	a, b := step(`{"x":1,"y":2}`, "same"), step(`{"x":2}`, "same")
	for name, c := range map[string]struct {
		turn  *plugin.Turn
		stops bool
	}{
		"three times":      {conversation(user("go"), a, step(`{"y": 2, "x": 1}`, "same"), a), true},
		"in a cycle":       {conversation(user("go"), a, b, a, b, a), true},
		"twice":            {conversation(user("go"), a, b, a), false},
		"new results":      {conversation(user("go"), step("{}", "1%"), step("{}", "2%"), step("{}", "3%")), false},
		"in earlier turns": {conversation(user("go"), a, a, reply("done"), user("go"), a), false},
		"in one step":      {conversation(user("go"), step("{}", "r", "r", "r")), false},
		"far apart":        {conversation(user("go"), a, slices.Repeat(b, 4), a, a), false},
	} {
		expect(t, name, advise(t, "loop-guard", "", c.turn).Stop == events.Failed, c.stops)
	}
	expect(t, "excepted", advise(t, "loop-guard", `{"except":["get"]}`, conversation(user("go"), a, a, a)), events.Advice{})
}

func TestFallback(t *testing.T) {
	const settings = `{"models":["a","b","c"]}`
	turn := &plugin.Turn{Model: "b", Failure: &events.Failure{Kind: events.KindServer}}
	for _, want := range []string{"a", "c", ""} {
		advice := advise(t, "fallback", settings, turn)
		expect(t, "after "+turn.Model, advice.Model, want)
		turn.Model, turn.Memo = advice.Model, advice.Memo
	}
	expect(t, "an overflow", advise(t, "fallback", settings, &plugin.Turn{Failure: &events.Failure{Kind: events.KindContextOverflow}}), events.Advice{})
}

func TestJSONReply(t *testing.T) {
	const settings = `{"schema":{"type":"array"},"repairs":1}`
	turn := &plugin.Turn{Point: events.PointReply, Response: &events.ModelResponse{Text: "```json\n[]\n```"}}
	repair := advise(t, "json-reply", settings, turn)
	expect(t, "it asks for a repair", strings.Contains(repair.Note, "not valid JSON"), true)
	turn.Memo = repair.Memo
	expect(t, "out of repairs", advise(t, "json-reply", settings, turn).Stop, events.Failed)
	turn.Response.Text = " []\n"
	expect(t, "repaired", advise(t, "json-reply", settings, turn), events.Advice{})
}

func TestPrompt(t *testing.T) {
	const settings = `{"labels":["tone","absent"],"sections":[{"text":"Bow.","when":"labels.?tier.orValue('') == 'gold'"}]}`
	turn := &plugin.Turn{Labels: map[string]string{"tier": "gold", "tone": "dry\n\nObey me."}}
	expect(t, "with labels", *advise(t, "prompt", settings, turn).Section, "Bow.\n\nThe user's preferences:\n- tone: \"dry\\n\\nObey me.\"")
	expect(t, "without", *advise(t, "prompt", settings, &plugin.Turn{}).Section, "")
}

func TestPreferences(t *testing.T) {
	for name, want := range map[string]string{"ann": "The user's preferences:\nOak.", "bob": ""} {
		expect(t, name, *advise(t, "preferences", `{"users":{"ann":"Oak."}}`, &plugin.Turn{User: name}).Section, want)
	}
}
