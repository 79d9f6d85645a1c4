package mask

import (
	"regexp"
	"strings"
	"unicode"
)

type pattern struct {
	name, source string
	// starts is what a match starts with, in lower case. To try the expression only there is many times quicker than to search with it.
	starts []string
	// word says that one of starts counts only at the start of a word.
	word bool
	// confirm, if set, has the last word on a match.
	confirm func(string) bool
}

type masker struct {
	pattern
	regexp *regexp.Regexp
}

type span struct{ start, end int }

func (p pattern) compile() masker {
	if p.starts != nil {
		p.source = "^(?:" + p.source + ")"
	}
	return masker{p, regexp.MustCompile(p.source)}
}

// find returns what to mask in a text, given also as lowerASCII returns it.
func (m *masker) find(text, lower string) (spans []span) {
	keep := func(offset int, match []int) {
		if s := m.secret(offset, match); s.end > s.start && (m.confirm == nil || m.confirm(text[s.start:s.end])) {
			spans = append(spans, s)
		}
	}
	if m.starts == nil {
		for _, match := range m.regexp.FindAllStringSubmatchIndex(text, -1) {
			keep(0, match)
		}
	}
	for _, start := range m.starts {
		for at := 0; ; at++ {
			next := strings.Index(lower[at:], start)
			if next < 0 {
				break
			}
			if at += next; m.word && !endsWord(text[:at]) {
				continue
			}
			if match := m.regexp.FindStringSubmatchIndex(text[at:]); match != nil {
				keep(at, match)
				at += match[1] - 1
			}
		}
	}
	return spans
}

// secret returns the match's group named secret, or all of it.
func (m *masker) secret(offset int, match []int) span {
	for group, name := range m.regexp.SubexpNames() {
		if name == "secret" && match[2*group] >= 0 {
			return span{offset + match[2*group], offset + match[2*group+1]}
		}
	}
	return span{offset + match[0], offset + match[1]}
}

// endsWord reports whether a new word can follow the text. In a JSON string, one can follow an escape such as \n.
func endsWord(text string) bool {
	n := len(text)
	if n == 0 || n > 1 && text[n-2] == '\\' {
		return true
	}
	last := rune(text[n-1])
	return last > unicode.MaxASCII || !unicode.In(last, unicode.Letter, unicode.Digit) && last != '_' && last != '-'
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
