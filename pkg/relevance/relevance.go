// Package relevance scores texts by the words that they share with a query.
// It counts in integers, so every processor gives the same scores.
package relevance

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// filler is the English words that say nothing of a topic.
const filler = " a about an and any are as at be but by can could did do does for from had has have how i if in is it its me my of on or our" +
	" please s should so t that the their them then there these they this to us was we were what when where which who why will with would you your "

// Scores returns, for each text, the share of the query's words that it has, from 0 to 1.
// A word that few of the texts have counts for more. It returns nil if the query has no words.
func Scores(query string, texts []string) []float64 {
	holders := map[string][]int{}
	for word := range words(query) {
		holders[word] = nil
	}
	if len(holders) == 0 {
		return nil
	}
	for i, text := range texts {
		for word := range words(text) {
			if have, wanted := holders[word]; wanted && (len(have) == 0 || have[len(have)-1] != i) {
				holders[word] = append(have, i)
			}
		}
	}
	sums, total := make([]int, len(texts)), 0
	for _, have := range holders {
		weight := len(texts)
		if len(have) > 0 {
			weight += len(texts) - len(have)
		}
		total += weight
		for _, i := range have {
			sums[i] += weight
		}
	}
	scores := make([]float64, len(texts))
	for i, sum := range sums {
		scores[i] = float64(sum) / float64(total)
	}
	return scores
}

// Best returns the indexes of at most limit scores that reach least, the highest first. Ties keep their order.
func Best(scores []float64, least float64, limit int) []int {
	var best []int
	for i, score := range scores {
		if score >= least {
			best = append(best, i)
		}
	}
	slices.SortStableFunc(best, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return best[:min(limit, len(best))]
}

// words yields the stems of a text. It splits camelCase, and makes a word of each character of a script without spaces.
func words(text string) iter.Seq[string] {
	unspaced := func(r rune) bool {
		return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	return func(yield func(string) bool) {
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }) {
			start, previous := 0, ' '
			for i, r := range run + " " {
				if i > 0 && (r == ' ' || unspaced(r) || unspaced(previous) || unicode.IsLower(previous) && unicode.IsUpper(r)) {
					if word := strings.ToLower(run[start:i]); !strings.Contains(filler, " "+word+" ") && !yield(stem(word)) {
						return
					}
					start = i
				}
				previous = r
			}
		}
	}
}

// stem brings the common English forms of a word together: ship, ships, shipped and shipping.
func stem(word string) string {
	for _, suffix := range [...]string{"s", "ing", "ed", "e", "y", "i"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= 3 {
			word = rest
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && 'a' <= word[n-1] && word[n-1] <= 'z' {
		word = strings.TrimSuffix(word[:n-1], "s")
	}
	return word
}
