//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

func TestTheFleetIsSearchedSummedAndFollowedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Configure(harness.With(harness.NewProvider(t, harness.Obey), "price: {input: 1000, output: 2000}"))
	if got := site.Run("failures", "--json").Expect(0).Stdout; got != "[]\n" {
		t.Errorf("with no data: got %q", got)
	}
	all, one := site.Start("tail", "--user", "ada"), site.Start("tail", "b", "--json", "--type", "turn_end")
	all.AwaitLog("Following", 1)
	one.AwaitLog("Following", 1)
	site.Run("run", "--session", "b", "--user", "bob", "call missing {}").Expect(0)
	site.Run("run", "--session", "a", "--user", "ada", "=订单1042").Expect(0)
	harness.Eventually(t, "both tails have a turn's end", func() bool {
		return strings.Contains(all.Stdout(), "turn_end") && strings.Contains(one.Stdout(), "turn_end")
	})
	all.Stop()
	one.Stop()
	if got := all.Stdout(); !strings.Contains(got, "you said: =订单1042") || strings.Contains(got, "missing") || len(harness.ParseLog(t, []byte(one.Stdout()))) != 1 {
		t.Errorf("the tails wrote\n%s\n%s", got, one.Stdout())
	}

	for command, want := range map[string]string{
		"sessions --text 订单 --csv": "a,completed,",
		"sessions --csv":           ",'=订单1042,",
		"usage --by user":          "ada 1 1 1 0 10 5 0 0.02 bob 1 1 2 1 20 10 0 0.04 Total 2 2 3 1 30 15 0 0.06",
		"failures":                 "tool missing",
		"export --all --text 1042": `"session_id":"a"`,
	} {
		got := site.Run(strings.Fields(command)...).Expect(0).Stdout
		if t.Logf("reel %s\n%.600s", command, got); !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("reel %s lacks %q", command, want)
		}
	}
	var report protocol.UsageReport
	if site.Run("usage", "--json", "--text", "missing").Expect(0).Decode(&report); report.Total.Cost != 0.04 {
		t.Errorf("got %+v", report)
	}
	for _, command := range []string{"usage --by colour", "usage --csv --json", "sessions --text ?", "tail a --user ada", "tail --type nothing"} {
		site.Run(strings.Fields(command)...).Expect(2)
	}
}
