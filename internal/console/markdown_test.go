package console

import (
	"context"
	"strings"
	"testing"

	"github.com/a-h/templ"
)

func rendered(t testing.TB, c templ.Component) string {
	t.Helper()
	var html strings.Builder
	if err := c.Render(context.Background(), &html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestMarkdown(t *testing.T) {
	const outward = ` target="_blank" rel="noopener noreferrer nofollow"`
	for text, want := range map[string]string{
		"**a** `<b>`":                     "<strong>a</strong> <code>&lt;b&gt;</code>",
		"|a|\n|-:|\n|1|":                  `<td align="right">1</td>`,
		"<script>x()</script>":            "&lt;script&gt;x()&lt;/script&gt;",
		"a <img src=x onerror=y>":         "a &lt;img src=x onerror=y&gt;",
		"[a](https://example.com/?b&c)":   `<a title="https://example.com/?b&amp;c" href="https://example.com/?b&amp;c"` + outward + ">a</a>",
		"![a](http://example.com/a.png)":  outward + ">[image] a</a>",
		"[a](javascript:x)":               `<a title="javascript:x">a</a>`,
		"[a](&#106;avascript:x)":          `<a title="javascript:x">a</a>`,
		"<javascript:x>":                  `<a title="javascript:x">javascript:x</a>`,
		"[a](/console/signout)":           `<a title="/console/signout">a</a>`,
		"[a](data:text/html;base64,PGI+)": `<a title="data:text/html;base64,PGI+">a</a>`,
		"\x1b[31m \u202eexe.txt":          "␛[31m \ufffdexe.txt",
		"&#27;[31m &#x202e;exe.txt":       "␛[31m \ufffdexe.txt",
		"- [x] a\n- [ ] b":                `<input checked="" disabled="" type="checkbox"> a`,
		"[a][1]\n\n[1]: http://b.example": `href="http://b.example"` + outward + ">a</a>",
		"[a]\n\n[a]: javascript:x":        `<a title="javascript:x">a</a>`,
		"[note]: # (a <secret>)":          "[note]: # &#34;a &lt;secret&gt;&#34;",
		"~~a~~\r\nb":                      "<del>a</del><br>\nb",
		"```\"><b onclick=x>\nhello\n```": `class="language-&quot;&gt;&lt;b"`,
	} {
		if got := rendered(t, prose(text)); !strings.Contains(got, want) {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

// explosive holds Markdown whose cost grows by the square of its length.
var explosive = map[string]string{
	"table":             strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + "\n" + strings.Repeat("a\n", 2000),
	"references":        "[a]: https://example.com/" + strings.Repeat("a", 8000) + "\n\n" + strings.Repeat("[a] ", 4000),
	"spread references": "[a]: https://example.com/" + strings.Repeat("a", 8000) + strings.Repeat("\n\n[a]", 4000),
	"quotes":            strings.Repeat(">", maxShown),
	"lists":             strings.Repeat("- ", maxShown/2-1) + "a",
	"links":             strings.Repeat("[a](", maxShown/4),
	"emphasis":          strings.Repeat("*a_ ", maxShown/4),
	"brackets":          strings.Repeat("[", maxShown/2) + strings.Repeat("]", maxShown/2),
}

func TestExplosiveMarkdownStaysSmall(t *testing.T) {
	for name, text := range explosive {
		if got := len(rendered(t, prose(text))); got > 20*len(text) {
			t.Errorf("%s: %d bytes became %d", name, len(text), got)
		}
	}
}

func TestALongTableIsStillMarkdown(t *testing.T) {
	text := "|Flight|Date|Price|\n|---|---|---|\n" + strings.Repeat("| **HAT136** (JFK) | 2024-05-20 | $152.00 |\n", 300)
	if got := strings.Count(rendered(t, prose(text)), "<strong>"); got != 300 {
		t.Errorf("%d rows were rendered", got)
	}
}

func BenchmarkExplosiveMarkdown(b *testing.B) {
	for name, text := range explosive {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rendered(b, prose(text))
			}
		})
	}
}
