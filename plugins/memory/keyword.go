package memory

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"

	"github.com/reel/reel/pkg/plugin"
)

// The usual constants of BM25.
const saturation, lengthWeight = 1.2, 0.75

// keywordScores ranks entries by BM25. One that shares no term with the query scores 0.
func keywordScores(query string, entries []plugin.Entry) []float64 {
	wanted := terms(query)
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	counts, lengths, total := make([]map[int]float64, len(entries)), make([]float64, len(entries)), 0.0
	holders := make([]float64, len(wanted))
	for i := range entries {
		all := terms(searchable(&entries[i]))
		counts[i], lengths[i] = map[int]float64{}, float64(len(all))
		total += lengths[i]
		for _, term := range all {
			if w, ok := slices.BinarySearch(wanted, term); ok {
				if counts[i][w]++; counts[i][w] == 1 {
					holders[w]++
				}
			}
		}
	}
	scores, n := make([]float64, len(entries)), float64(len(entries))
	for i := range entries {
		for w := range wanted { // in a fixed order, so that every replica rounds alike
			if count := counts[i][w]; count > 0 {
				rarity := math.Log1p((n - holders[w] + 0.5) / (holders[w] + 0.5))
				scores[i] += rarity * count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*lengths[i]*n/total))
			}
		}
	}
	return scores
}

// commonHan is characters that say as little alone as English stop words do.
const commonHan = "的了是在我你您他她它们吗呢吧啊么什这那有和就都也不一个请"

// terms returns the stems of a text's words. Scripts without spaces give each character and each pair.
func terms(text string) (found []string) {
	var word []rune
	var previous rune
	for _, r := range strings.ToLower(norm.NFKC.String(text)) + " " {
		unspaced := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
		if !unspaced && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) {
			word, previous = append(word, r), 0
			continue
		}
		if whole := string(word); whole != "" && !english.IsStopWord(whole) {
			found = append(found, english.Stem(whole, true))
		}
		if word = word[:0]; !unspaced {
			previous = 0
			continue
		}
		common := strings.ContainsRune(commonHan, r)
		if !common && unicode.Is(unicode.Han, r) {
			found = append(found, string(r))
		}
		if previous != 0 && (!common || !strings.ContainsRune(commonHan, previous)) {
			found = append(found, string([]rune{previous, r}))
		}
		previous = r
	}
	return found
}
