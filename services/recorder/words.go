package recorder

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// The recorder keeps each session's text in a form in which a search is bytes.Contains. Writing that is one pass and one
// key for each batch, and it is exact with no second look at the log, for ids and unspaced scripts too.

func (row *row) noteWords(e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.UserMessage:
		row.words = appendText(row.words, p.Content)
	case *events.ModelResponse:
		if row.Turn.Aside == "" {
			row.words = appendText(row.words, p.Text)
		}
	case *events.ModelPartial:
		row.words = appendText(row.words, p.Text)
	case *events.ToolCall:
		row.words = appendText(row.words, p.Arguments)
	case *events.ToolResult:
		row.words = appendText(row.words, p.Content)
	case *events.ToolSettled:
		row.words = appendText(row.words, p.Content)
	case *events.HookDecision:
		if row.words = appendText(row.words, p.Arguments); p.Content != nil {
			row.words = appendText(row.words, *p.Content)
		}
	}
}

// appendText appends a text's words. An escape of JSON, such as \n or \u9000, hides those around it, and may be in
// JSON that is cut short or quoted in prose. But a backslash may be only that, so such a text is kept both ways.
func appendText(words []byte, text string) []byte {
	words = appendWords(words, text)
	if !strings.Contains(text, `\`) {
		return words
	}
	return appendWords(words, unescape(text))
}

func unescape(text string) string {
	var plain, quoted []byte
	for {
		start := strings.IndexByte(text, '\\')
		if start < 0 {
			return string(append(plain, text...))
		}
		end := start + escapesAt(text[start:])
		if plain = append(plain, text[:start]...); end == start {
			plain, text = append(plain, '\\'), text[start+1:]
			continue
		}
		quoted = append(append(append(quoted[:0], '"'), text[start:end]...), '"')
		plain, _ = jsontext.AppendUnquote(plain, quoted) // half a surrogate pair becomes U+FFFD
		text = text[end:]
	}
}

// escapesAt returns the length of the escapes that a text starts with.
func escapesAt(text string) (n int) {
	for n+1 < len(text) && text[n] == '\\' {
		switch {
		case strings.IndexByte(`"\/bfnrt`, text[n+1]) >= 0:
			n += 2
		case text[n+1] == 'u' && n+6 <= len(text) && strings.Trim(text[n+2:n+6], "0123456789abcdefABCDEF") == "":
			n += 6
		default:
			return n
		}
	}
	return n
}

// appendWords appends a text's words in folded case, with one space before, between and after them.
// A run in an unspaced script is one word. Two texts thus have two spaces between them, which no term spans.
func appendWords(words []byte, text string) []byte {
	if text == "" {
		return words
	}
	words = append(slices.Grow(words, len(text)+2), ' ')
	if isASCII(text) {
		return appendASCII(words, text)
	}
	last := gap
	for _, r := range cases.Fold().String(norm.NFKC.String(text)) {
		class := classOf(r, last)
		if class != last && last != gap {
			words = append(words, ' ')
		}
		if last = class; class != gap {
			words = utf8.AppendRune(words, r)
		}
	}
	if last != gap {
		words = append(words, ' ')
	}
	return words
}

// ascii gives each byte its stored form, and 1 if it is part of a word.
var ascii = func() (table [256]struct{ stored, inWord byte }) {
	for b := range table {
		if table[b].stored = ' '; b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))) {
			table[b].stored, table[b].inWord = byte(unicode.ToLower(rune(b))), 1
		}
	}
	return table
}()

// appendASCII is appendWords for most text. Its loop has no branch, since the ends of words cannot be predicted.
func appendASCII(words []byte, text string) []byte {
	end, inWord := len(words), byte(0)
	words = words[:end+len(text)]
	for i := range len(text) {
		b := ascii[text[i]]
		words[end] = b.stored
		end, inWord = end+int(b.inWord|inWord), b.inWord
	}
	return append(words[:end], " "[:inWord]...)
}

func isASCII(text string) bool {
	var bits byte
	for i := range len(text) {
		bits |= text[i]
	}
	return bits < utf8.RuneSelf
}

// class is the part that a character has in a word.
type class uint8

const (
	gap class = iota
	spaced
	unspaced
)

// unspacedScripts includes Hangul, whose words have their particles joined on.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func classOf(r rune, last class) class {
	switch {
	case r < utf8.RuneSelf:
		return spaced * class(ascii[r].inWord)
	case r >= '一' && r <= '鿿', r == 'ー': // the common ideographs, and the long vowel that both kinds of kana use
		return unspaced
	case unicode.IsLetter(r) && r >= 'ก' && unicode.In(r, unspacedScripts...):
		return unspaced
	case unicode.IsLetter(r) || unicode.IsNumber(r):
		return spaced
	case unicode.Is(unicode.So, r) && r != utf8.RuneError: // emoji
		return unspaced
	case unicode.IsMark(r):
		return last
	}
	return gap
}

// search is terms that must all occur, each as it would be stored.
type search [][]byte

// parseSearch splits a text at its spaces. The words within a term, as in ORD-1042, must be neighbours.
func parseSearch(text string) (s search, err error) {
	for field := range strings.FieldsSeq(text) {
		term := appendWords(nil, field)
		inner := bytes.Runes(bytes.TrimSpace(term))
		if len(inner) == 0 {
			continue
		}
		// In an unspaced script, a word may begin and end anywhere.
		var last class
		for _, r := range inner {
			last = classOf(r, last)
		}
		if classOf(inner[0], gap) == unspaced {
			term = term[1:]
		}
		if last == unspaced {
			term = term[:len(term)-1]
		}
		s = append(s, term)
	}
	if text != "" && len(s) == 0 {
		return nil, protocol.Errorf(protocol.CodeInvalid, "the text %.40q has no word or number to search for", text)
	}
	return s, nil
}

// foundIn reports whether each term is in one of the pieces.
func (s search) foundIn(pieces iter.Seq[[]byte]) bool {
	missing := slices.Clone(s)
	for piece := range pieces {
		missing = slices.DeleteFunc(missing, func(term []byte) bool { return bytes.Contains(piece, term) })
		if len(missing) == 0 {
			return true
		}
	}
	return false
}
