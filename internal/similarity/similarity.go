// Package similarity compares a model's new answer with a recorded one.
package similarity

import (
	"encoding/json/jsontext"
	"regexp"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
)

// word is a character of a script that has no spaces, or else a run of letters and digits.
var word = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{P}\p{S}\p{Z}\p{C}]+`)

// Text returns the share of their words that two texts have in common, from 0 to 1. It knows nothing of meaning.
func Text(a, b string) float64 {
	first, second := word.FindAllString(strings.ToLower(a), -1), word.FindAllString(strings.ToLower(b), -1)
	if len(first)+len(second) == 0 {
		return 1
	}
	unmatched, common := map[string]int{}, 0
	for _, w := range first {
		unmatched[w]++
	}
	for _, w := range second {
		if unmatched[w]--; unmatched[w] >= 0 {
			common++
		}
	}
	return float64(2*common) / float64(len(first)+len(second))
}

// Calls reports whether two responses call the same tools with the same arguments, in any order.
func Calls(a, b []events.Call) bool { return slices.Equal(signatures(a), signatures(b)) }

func signatures(calls []events.Call) (all []string) {
	for _, call := range calls {
		all = append(all, call.Name+" "+Arguments(call.Arguments))
	}
	slices.Sort(all)
	return all
}

// Arguments returns a call's arguments without what does not change their meaning: spaces, escapes and the order of members.
// Integers stay as they are written, since two long ids may be the same float64.
func Arguments(text string) string {
	value := jsontext.Value(text)
	if strings.TrimSpace(text) == "" {
		return "{}"
	}
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
		return text
	}
	return string(value)
}
