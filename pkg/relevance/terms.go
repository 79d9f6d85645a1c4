package relevance

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// commonHan is characters that say as little alone as English stop words do.
const commonHan = "的了是在我你您他她它们吗呢吧啊么什这那有和就都也不一个请"

// Stemmer turns texts into terms. It remembers each word's stem, since stemming is most of the work.
type Stemmer map[string]string

// Terms returns the stems of a text's words, less those that say nothing of a topic. It splits camelCase, as in
// the names of tools. Scripts without spaces give each pair of characters, and each ideograph alone too.
func (s Stemmer) Terms(text string) (found []string) {
	var word []rune
	endWord := func() {
		if whole := strings.ToLower(string(word)); whole != "" && !isFiller(whole) {
			if s[whole] == "" {
				s[whole] = english.Stem(whole, true)
			}
			found = append(found, s[whole])
		}
		word = word[:0]
	}
	previous := ' '
	for _, r := range norm.NFKC.String(text) {
		switch {
		case unspaced(r):
			endWord()
			found = appendUnspaced(found, previous, r)
		case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
			if unicode.IsLower(previous) && unicode.IsUpper(r) {
				endWord()
			}
			word = append(word, r)
		default:
			endWord()
		}
		previous = r
	}
	endWord()
	return found
}

func isFiller(word string) bool {
	return english.IsStopWord(word) || word == "please" || word == "could" || word == "would"
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func appendUnspaced(found []string, previous, r rune) []string {
	common := strings.ContainsRune(commonHan, r)
	if !common && unicode.Is(unicode.Han, r) {
		found = append(found, string(r))
	}
	if unspaced(previous) && (!common || !strings.ContainsRune(commonHan, previous)) {
		found = append(found, string([]rune{previous, r}))
	}
	return found
}
