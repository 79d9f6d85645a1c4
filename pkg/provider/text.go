package provider

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"unicode/utf8"
)

// Text joins streamed fragments into valid UTF-8. It takes them as JSON, since a server may cut
// between the bytes of a character or the halves of a surrogate pair, which decoding would ruin.
type Text struct {
	whole strings.Builder
	// held is the start of a character, still in JSON.
	held []byte
}

// Add appends a JSON string and returns the text that it completed.
// Null adds nothing, and any other value is added as the JSON that it is.
func (t *Text) Add(fragment jsontext.Value) string {
	if Blank(fragment) {
		return ""
	}
	start := t.whole.Len()
	if fragment.Kind() != '"' {
		t.whole.Write(bytes.ToValidUTF8(fragment, []byte(string(utf8.RuneError))))
		return t.whole.String()[start:]
	}
	quoted := slices.Concat([]byte(`"`), t.held, fragment[1:])
	inner := quoted[1 : len(quoted)-1]
	end := len(inner) - unfinished(inner)
	t.held = append(t.held[:0], inner[end:]...)
	// The only possible error is invalid UTF-8, which has been replaced.
	text, _ := jsontext.AppendUnquote(nil, append(quoted[:1+end], '"'))
	t.whole.Write(text)
	return t.whole.String()[start:]
}

// String returns the text so far.
func (t *Text) String() string {
	if len(t.held) > 0 {
		return t.whole.String() + string(utf8.RuneError)
	}
	return t.whole.String()
}

// unfinished counts the bytes that end the inside of a JSON string and only begin a character.
func unfinished(s []byte) int {
	if at := len(s) - len(`\ud83d`); at >= 0 && s[at] == '\\' && s[at+1] == 'u' {
		high := strings.ContainsRune("dD", rune(s[at+2])) && strings.ContainsRune("89abAB", rune(s[at+3]))
		backslashes := at - len(bytes.TrimRight(s[:at], `\`))
		if high && backslashes%2 == 0 {
			return len(s) - at
		}
	}
	for n := 1; n < utf8.UTFMax && n <= len(s); n++ {
		if last := s[len(s)-n:]; utf8.RuneStart(last[0]) && !utf8.FullRune(last) {
			return n
		}
	}
	return 0
}
