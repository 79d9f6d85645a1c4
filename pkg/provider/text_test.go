package provider

import (
	"encoding/json/jsontext"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextJoinsCharacters(t *testing.T) {
	for fragments, want := range map[string]string{
		`"a\ud83d" "\ude00b"`:            "a😀b",
		"\"\xf0\x9f\" \"\x98\" \"\x80\"": "😀",
		`"\\ud83d" null ""`:              `\ud83d`,
		`"\\\uD83D" "\uDE00"`:            `\😀`,
		`"\ud83d" "x"`:                   "\uFFFDx",
		`"x\ud83d"`:                      "x\uFFFD",
		"\"\xff\"":                       "\uFFFD",
		`{"a":1}`:                        `{"a":1}`,
	} {
		var text Text
		for fragment := range strings.SplitSeq(fragments, " ") {
			if piece := text.Add(jsontext.Value(fragment)); !utf8.ValidString(piece) {
				t.Errorf("%s: the piece %q is not UTF-8", fragments, piece)
			}
		}
		if text.String() != want {
			t.Errorf("%s: got %q, want %q", fragments, text.String(), want)
		}
	}
}

// FuzzText checks that two fragments give the text that one would.
func FuzzText(f *testing.F) {
	f.Add(`a\ud83d`, `\ude00`)
	f.Add("\xe2\x82", "\xac")
	f.Fuzz(func(t *testing.T, a, b string) {
		first, second := jsontext.Value(`"`+a+`"`), jsontext.Value(`"`+b+`"`)
		if !first.IsValid(lenient) || !second.IsValid(lenient) {
			t.Skip()
		}
		var split, whole Text
		split.Add(first)
		split.Add(second)
		whole.Add(jsontext.Value(`"` + a + b + `"`))
		if split.String() != whole.String() || !utf8.ValidString(split.String()) {
			t.Fatalf("got %q, want %q", split.String(), whole.String())
		}
	})
}
