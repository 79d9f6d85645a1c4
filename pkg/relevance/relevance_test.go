package relevance_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/relevance"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Could you please ship the shipped orders?": "ship ship order",
		"lookupOrder, cancel_order":                 "lookup order cancel order",
		"ＯＲＤ-１０４２":                                  "ord 1042",
		"我的退款":                                      "退 的退 款 退款",
		"what is it?":                               "",
	} {
		if got := strings.Join(relevance.Stemmer{}.Terms(text), " "); got != want {
			t.Errorf("Terms(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRareWordsCountForMore(t *testing.T) {
	scores := relevance.Scores("refund my order", []string{"track an order", "refunds", "place an order", "the weather"})
	if got := relevance.Best(scores, 0.1, 5); !slices.Equal(got, []int{1, 0, 2}) {
		t.Errorf("best = %v, from scores %v", got, scores)
	}
	if got := relevance.Scores("what is it?", []string{"anything"}); got != nil {
		t.Errorf("a query with no topic scored %v", got)
	}
}

func BenchmarkScores200Tools(b *testing.B) {
	texts := slices.Repeat([]string{"update_reservation_flights Update the flight information of a reservation, charging the difference to a payment method on file."}, 200)
	for b.Loop() {
		relevance.Scores("I would like to change my flight to Seattle", texts)
	}
}
