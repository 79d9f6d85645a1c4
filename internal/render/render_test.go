package render

import (
	"io"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Inert("a\x1b[2J\r\n\tb\u009b\u202e\x7f é💡"), "a␛[2J\n\tb��� é💡"},
		{InertJSON("{\"a\": \"\\u001b\u009b\u202e\x7f é\"}\n"), `{"a": "\u001b\u009b\u202e\u007f é"}` + "\n"},
		{Line(" one\n\ttwo ", 20), "one two"},
		{Line("éééé", 3), "ééé…"},
		{Count(1, "session") + ", " + Count(0, "tool"), "1 session, 0 tools"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestLiveWritesEachReplyOnce(t *testing.T) {
	const retract = ""
	for name, c := range map[string]struct {
		deltas      []string
		reply, want string
	}{
		"not streamed":        {nil, "a b c", "a b c\n"},
		"deltas missed":       {[]string{"a "}, "a b c", "a b c\n"},
		"retried the same":    {[]string{"a ", "b", retract, "a", " b c"}, "a b c", "a b c\n"},
		"retried, no deltas":  {[]string{"a ", retract}, "a b c", "a b c\n"},
		"retried differently": {[]string{"a ", "x", retract, "a ", "b"}, "a b c", "a x\na b c\n"},
		"retried shorter":     {[]string{"a b c", retract, "a"}, "a", "a b c\na\n"},
	} {
		var out strings.Builder
		live := Live{Out: &out, Progress: io.Discard}
		for _, delta := range c.deltas {
			if delta == retract {
				live.Retract()
			}
			live.Text(delta)
		}
		live.Event(&events.Event{Payload: &events.ModelResponse{Text: c.reply}})
		if out.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, out.String(), c.want)
		}
	}
}

func TestATimelineCutsLongMessagesAndCountsOnlyChosenHooks(t *testing.T) {
	records := []events.Record{
		{Payload: &events.Agent{Hooks: []events.Hook{{Name: "policy"}, {Name: "shrink"}}}},
		{Payload: &events.UserMessage{Content: strings.Repeat("x", maxDescription) + "the end"}},
	}
	for full, want := range map[bool]string{false: "x… (7 more bytes, which --full shows)\n", true: "xthe end\n"} {
		var out strings.Builder
		if Timeline(&out, records, full); !strings.HasSuffix(out.String(), want) || !strings.Contains(out.String(), "1 hook,") {
			t.Errorf("full is %t: %s", full, strings.ReplaceAll(out.String(), "xx", ""))
		}
	}
}
