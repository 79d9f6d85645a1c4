// Package relevance scores texts by the words that they share with a query.
// It counts in integers, so every processor gives the same scores.
package relevance

import (
	"cmp"
	"slices"
)

// Scores returns, for each text, the share of the query's words that it has, from 0 to 1.
// A word that few of the texts have counts for more. It returns nil if the query has no words.
func Scores(query string, texts []string) []float64 {
	stemmer, holders := Stemmer{}, map[string][]int{}
	for _, word := range stemmer.Terms(query) {
		holders[word] = nil
	}
	if len(holders) == 0 {
		return nil
	}
	for i, text := range texts {
		for _, word := range stemmer.Terms(text) {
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
