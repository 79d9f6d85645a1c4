package plugin_test

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
)

func TestDeltasJoinOnlyWhereTheirOrderSurvives(t *testing.T) {
	text, thought := plugin.Delta{Text: "a"}, plugin.Delta{Reasoning: "b"}
	for _, c := range []struct{ first, next, want plugin.Delta }{
		{plugin.Delta{}, text, text},
		{text, text, plugin.Delta{Text: "aa"}},
		{thought, thought, plugin.Delta{Reasoning: "bb"}},
		{text, thought, text},
		{thought, text, thought},
		{text, plugin.Delta{Text: strings.Repeat("a", 1<<20)}, text},
	} {
		got := c.first
		if joined := got.Join(c.next); got != c.want || joined != (got != c.first) {
			t.Errorf("%+.20v and %+.20v: got %+.20v, %v", c.first, c.next, got, joined)
		}
	}
}
