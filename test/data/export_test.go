//go:build unix

package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reel/reel/internal/dataset"
	"github.com/reel/reel/test/harness"
)

// shop records a session with a turn of each label, and returns its site and its tool.
func shop(t *testing.T) (*harness.Site, *harness.Tool) {
	site, refund := harness.NewSite(t), harness.NewTool(t, "refund", harness.Returns("refunded 40"))
	site.Configure(harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Content == "break" {
			return harness.Reply{Instead: &harness.Answer{Status: 400}}
		}
		return harness.Obey(r)
	}), harness.With(refund, "description: Refunds."))
	server := site.Serve()
	for _, turn := range [][]string{
		{`call refund {"amount":40}`, "--rating", "1"}, {"rude", "--rating", "-1", "--comment", "Rude."}, {"wrong", "--correction", "Right."},
		{"break"}, {"call nothing {}"},
	} {
		_, err := server.TryAsk(t.Context(), "s", turn[0])
		if must(t, err); len(turn) > 1 {
			site.Run(append([]string{"feedback", "s"}, turn[1:]...)...).Expect(0)
		}
	}
	server.Stop()
	return site, refund
}

func TestSessionsBecomeDatasets(t *testing.T) {
	t.Parallel()
	site, refund := shop(t)
	cases := site.Run("export", "s", "--format", "eval").Expect(0).Stdout
	site.Write("cases.jsonl", cases)

	t.Run("cases", func(t *testing.T) {
		var got strings.Builder
		for _, c := range decode[dataset.Case](t, cases) {
			fmt.Fprintf(&got, "%s %s %d %.11s|%s\n", c.ID, c.Label, len(c.Context.Messages), c.Reply, c.Correction)
		}
		contains(t, got.String(), "s/1 good 1 refunded 40|\ns/2 bad 5 you said: r|\ns/3 corrected 7 you said: w|Right.\ns/4 bad 9 |\ns/5 unrated 10 There is no|\n")
		contains(t, cases, `"calls":[{"name":"refund","arguments":"{\"amount\":40}","result":"refunded 40"}]`, `"comment":"Rude."`, `"not_run":true`)
	})

	t.Run("fine-tuning", func(t *testing.T) {
		type example struct {
			Messages []struct {
				Content string `json:"content"`
				Weight  *int   `json:"weight"`
			} `json:"messages"`
		}
		var got strings.Builder
		lines := site.Run("export", "s", "--format", "sft").Expect(0).Stdout
		for _, e := range decode[example](t, lines) {
			for _, m := range e.Messages {
				if m.Weight != nil {
					fmt.Fprintf(&got, "%d:%.11s|", *m.Weight, m.Content)
				}
			}
			got.WriteString("\n")
		}
		if want := "1:|1:refunded 40|0:you said: r|1:Right.|\n0:|0:refunded 40|0:you said: r|0:you said: w|0:|1:There is no|\n"; got.String() != want {
			t.Errorf("got\n%swant\n%s", &got, want)
		}
		contains(t, lines, `{"tools":[{"type":"function","function":{"name":"refund","description":"Refunds."`, `"tool_call_id":"call_0"`)
	})

	t.Run("eval", func(t *testing.T) {
		contains(t, site.Run("eval", "cases.jsonl").Expect(1).Stdout, "s/3 fails: the reply's similarity is 0.00", "2 passed, 1 failed, 2 skipped, 0 not run; 75 tokens")
		contains(t, site.Run("eval", "cases.jsonl", "--min-similarity", "0", "--json").Expect(0).Stdout, `"passed": 3`)
		contains(t, site.Run("eval", "cases.jsonl", "--max-tokens", "30", "--json").Expect(1).Stdout, `"passed": 1`, `"not_run": 2`, "spending cap")
		site.Write("own.jsonl", `{"message":"call refund {\"amount\":4000}","steps":[{"calls":[{"name":"refund","arguments":"{\"amount\":40}"}]}]}`+"\n"+
			`{"message":"hi","steps":[{"calls":[{"name":"refund","arguments":"{}"}]}]}`+"\n{}\n")
		own := site.Run("eval", "own.jsonl").Expect(2)
		contains(t, own.Stdout+own.Stderr, `own.jsonl:1 fails: it calls refund {"amount":4000}, where the case calls refund {"amount":40}`,
			"own.jsonl:2 fails: it replies without calling refund", `own.jsonl:3: it has no "message"`)
		if refund.Count() != 1 {
			t.Errorf("the tool ran %d times, the recording included", refund.Count())
		}
	})
}
