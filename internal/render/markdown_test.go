package render

import (
	"slices"
	"strings"
	"testing"
)

const sample = "# Order 1042\n\nIt has **shipped**, see [the map](https://example.com/m) or `track 1042`.\n<b>Thanks</b>\n\n" +
	"1. Wait for the van to come up the long drive\n   - or not\n\n2. Sign\n\n> 您的订单已经发货，预计星期四送达，请注意查收。\n\n" +
	"```go\nif a < b {\n\n\treturn\n}\n```\n\n| Item | Price |\n|---|--:|\n| A walnut desk lamp with a brass foot | 40 |\n| 书架 | 260 |\n\n---\n[1]: https://example.com\n"

func TestMarkdownWithoutColour(t *testing.T) {
	want := `# Order 1042

It has shipped, see the map
(https://example.com/m) or ` + "`track" + `
1042` + "`" + `.
<b>Thanks</b>

1. Wait for the van to come up the
   long drive
   • or not
2. Sign

│ 您的订单已经发货，预计星期四送达
│ ，请注意查收。

    if a < b {
    
        return
    }

Item                         Price
──────────────────────────────────
A walnut desk lamp with a       40
brass foot
书架                           260

──────────────────────────────────

[1]: https://example.com`
	if got := strings.Join(markdownLines([]byte(sample), 34, false), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkdownCannotCommandTheTerminal(t *testing.T) {
	got := markdownLines([]byte("**a** &#27;[2J &#x9b;1m [b](&#27;]0;x)"), 80, true)
	if text := strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[2m", "", "\x1b[4m", "").Replace(got[0]); text != Inert(text) || !strings.HasPrefix(got[0], "\x1b[1ma\x1b[0m ␛[2J") {
		t.Errorf("got %q", got)
	}
}

// Rendering block by block, as a stream does, must give what rendering the whole does.
func TestSettledBlocksNeverChange(t *testing.T) {
	var got []string
	var open []byte
	keep := func(source []byte) { got = append(append(got, markdownLines(source, 40, true)...), "") }
	for _, b := range []byte(sample) {
		if open = append(open, b); lastBlockAt(open) > 0 {
			keep(open[:lastBlockAt(open)])
			open = open[lastBlockAt(open):]
		}
	}
	keep(open)
	if want := append(markdownLines([]byte(sample), 40, true), ""); !slices.Equal(got, want) || len(open) > 100 {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABlockTooLongToRenderIsWrittenWhole(t *testing.T) {
	var out strings.Builder
	p := newProse(&out)
	p.add("Here:\n\na\n" + strings.Repeat("é*", maxBlock))
	p.add("end")
	if p.end(); !strings.HasSuffix(out.String(), "Here:\r\n\na\n"+strings.Repeat("é*", maxBlock)+"end\n") {
		t.Errorf("got %d bytes: %.80q", out.Len(), out.String())
	}
}

func TestExplosiveMarkdownIsWrittenAsItIs(t *testing.T) {
	for name, text := range map[string]string{
		"table":  strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + "\n" + strings.Repeat("a\n", 2000),
		"quotes": strings.Repeat(">", 4000) + strings.Repeat("a\n", 20_000),
	} {
		if got := strings.Join(markdownLines([]byte(text), 80, true), "\n"); got+"\n" != text {
			t.Errorf("%s: %d bytes became %d", name, len(text), len(got))
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		source := []byte(Inert(text))
		for _, line := range markdownLines(source[lastBlockAt(source):], 20, false) {
			if line != Inert(line) || strings.Contains(line, "\n") {
				t.Errorf("got the line %q", line)
			}
		}
	})
}
