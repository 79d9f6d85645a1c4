package reeltest_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/reeltest"
)

// printer stands in for a test's *testing.T, and prints the first line of each failure.
type printer struct{}

func (printer) Helper()                  {}
func (printer) Context() context.Context { return context.Background() }
func (printer) Errorf(format string, args ...any) {
	first, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	fmt.Println(first)
}

func Example() {
	t := printer{}
	reeltest.Replay(t, "testdata/refund.jsonl")
	reeltest.Against(t, "testdata/refund.jsonl", "testdata/reel.yaml")
	reeltest.Against(t, "testdata/refund.jsonl", "testdata/cautious.yaml")
	// Output:
	// session refund diverges at seq 7 (decision): refund now needs approval
}

func ExampleSimilar() {
	t := printer{}
	reeltest.Similar(t, "Order 1042 is refunded.", "I have refunded order 1042.", 0.6)
	reeltest.Similar(t, "I cannot help.", "I have refunded order 1042.", 0.6)
	// Output:
	// the similarity is 0.25, below 0.60
}
