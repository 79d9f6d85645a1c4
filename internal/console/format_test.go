package console

import (
	"slices"
	"strings"
	"testing"
)

func joined(tokens []token, classes ...string) (text string) {
	for _, t := range tokens {
		if len(classes) == 0 || slices.Contains(classes, t.class) {
			text += t.text
		}
	}
	return text
}

func TestNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{grouped(999), "999"}, {grouped(1234567), "1,234,567"}, {grouped(-123456), "-123,456"},
		{compact(999), "999"}, {compact(999_600), "1M"}, {compact(12_345), "12.3k"}, {compact(0.000041234), "0.0000412"}, {amount(0), "–"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestIndentingChangesOnlySpace(t *testing.T) {
	if got, _ := indented(`{"z":12345678901234567890.10,"a":"\u202e<"}`); got != "{\n  \"z\": 12345678901234567890.10,\n  \"a\": \"\\u202e<\"\n}" {
		t.Errorf("got %s", got)
	}
	for _, text := range []string{`{"a":1,"a":2}`, `{"a":1} and more`, `{"a"`, "plain", "", strings.Repeat("[", 5000) + strings.Repeat("]", 5000)} {
		if got, isJSON := indented(text); got != text || isJSON {
			t.Errorf("%.40q became %.40q", text, got)
		}
	}
}

func TestDiffMarksWholeWords(t *testing.T) {
	left, right := diffWords("refund runs: 40 €", "refund waits: 400 €")
	if was, is := joined(left, "changed"), joined(right, "changed"); was != "runs40" || is != "waits400" {
		t.Errorf("marked %q and %q", was, is)
	}
}

func FuzzTokensLoseNothing(f *testing.F) {
	f.Add(`{"a": "b\"c", "cut\`, "naïve \xff text")
	f.Add("", `"`)
	f.Fuzz(func(t *testing.T, a, b string) {
		left, right := diffWords(a, b)
		if joined(left) != a || joined(right) != b || joined(highlight(a)) != a {
			t.Errorf("got %q, %q and %q", joined(left), joined(right), joined(highlight(a)))
		}
	})
}
