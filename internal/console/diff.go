package console

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// diffWords returns both texts as tokens. Those that the other lacks have the class "changed".
func diffWords(before, after string) (left, right []token) {
	a, b := words(before), words(after)
	add := func(side []token, class string, words []string) []token {
		return append(side, token{class, strings.Join(words, "")})
	}
	var i, j int
	for _, d := range lcs.DiffLines(a, b) {
		left = add(add(left, "", a[i:d.Start]), "changed", a[d.Start:d.End])
		right = add(add(right, "", b[j:d.ReplStart]), "changed", b[d.ReplStart:d.ReplEnd])
		i, j = d.End, d.ReplEnd
	}
	return add(left, "", a[i:]), add(right, "", b[j:])
}

// words splits a text into runs of letters and digits, and single other characters.
func words(text string) (all []string) {
	start, inWord := 0, false
	for i, r := range text {
		isWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if i > start && (!isWord || !inWord) {
			all, start = append(all, text[start:i]), i
		}
		inWord = isWord
	}
	return append(all, text[start:])
}

// differingLines returns two texts without the lines that they both start and end with.
func differingLines(before, after string) (string, string) {
	a, b := strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")
	diffs := lcs.DiffLines(a, b)
	if len(diffs) == 0 {
		return "", ""
	}
	first, last := diffs[0], diffs[len(diffs)-1]
	return strings.Join(a[first.Start:last.End], ""), strings.Join(b[first.ReplStart:last.ReplEnd], "")
}
