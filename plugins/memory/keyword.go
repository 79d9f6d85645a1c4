package memory

import (
	"math"
	"slices"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/relevance"
)

// The usual constants of BM25.
const saturation, lengthWeight = 1.2, 0.75

// keywordScores ranks entries by BM25. One that shares no term with the query scores 0.
func keywordScores(query string, entries []plugin.Entry) []float64 {
	stemmer := relevance.Stemmer{}
	wanted := stemmer.Terms(query)
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	counts, lengths, total := make([]map[int]float64, len(entries)), make([]float64, len(entries)), 0.0
	holders := make([]float64, len(wanted))
	for i := range entries {
		all := stemmer.Terms(searchable(&entries[i]))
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
