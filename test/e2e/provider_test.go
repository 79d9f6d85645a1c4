//go:build unix

package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestAProviderThatIsDownFailsOnlyTheTurn(t *testing.T) {
	var up atomic.Bool
	provider := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if up.Load() {
			return harness.Obey(r)
		}
		return harness.Reply{Instead: &harness.Answer{Drop: r.Number == 1, Status: http.StatusServiceUnavailable, Body: `{"error":{"message":"back soon"}}`}}
	})
	site := newSite(t, harness.With(provider, "retries: 2"))
	turn := site.Run("run", "--session", "s", "--json", "hello").Expect(1).Turn()
	equal(t, "the turn", turn.Status, events.Failed)
	contains(t, turn.Error, "back soon")
	failures := harness.Payloads[*events.AttemptFailed](site.Events("s"))
	if len(failures) != 3 || provider.Count() != 3 {
		t.Fatalf("%d failures are logged for %d requests, want 3", len(failures), provider.Count())
	}
	equal(t, "the first failure", failures[0].Error.Kind, events.KindNetwork)
	equal(t, "the last failure", failures[2].Error.Kind, events.KindOverloaded)
	equal(t, "the failed request", site.Run("show", "s", "--request", "5").Expect(0).Stdout, string(provider.Arrivals()[2].Body))

	up.Store(true)
	replied(t, site.Run("run", "--session", "s", "--json", "again").Expect(0).Turn(), "you said: again")
	site.Audit()
}

func TestAFailedAttemptsTokensCount(t *testing.T) {
	provider := harness.NewProvider(t, func(*harness.Request) harness.Reply {
		return harness.Reply{Instead: &harness.Answer{Body: `{"usage":{"prompt_tokens":7,"completion_tokens":2},"error":{"message":"gave up"}}`}}
	})
	site := newSite(t, harness.With(provider, "retries: 1"))
	equal(t, "the usage", site.Run("run", "--json", "hello").Expect(1).Turn().Usage, events.Usage{Input: 14, Output: 4})
	var report struct {
		Total struct {
			Usage events.Usage `json:"usage"`
		} `json:"total"`
	}
	site.Run("usage", "--json").Expect(0).Decode(&report)
	equal(t, "the report's usage", report.Total.Usage, events.Usage{Input: 14, Output: 4})
	site.Audit()
}

func TestRetryAfterIsHonoured(t *testing.T) {
	provider := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Number == 1 {
			return harness.Reply{Instead: &harness.Answer{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"2"}}}}
		}
		return harness.Obey(r)
	})
	site := newSite(t, harness.With(provider, "stream: false"))
	equal(t, "the output", site.Run("run", "hello").Expect(0).Stdout, "you said: hello\n")
	requests := provider.Arrivals()
	if gap := requests[1].Time.Sub(requests[0].Time); gap < 2*time.Second {
		t.Errorf("it tried again after only %s", gap)
	}
}

func TestRepliesThatFailTheTurn(t *testing.T) {
	t.Parallel()
	finish := func(reason string) *harness.Answer {
		return &harness.Answer{Header: http.Header{"Content-Type": {"application/json"}},
			Body: `{"choices":[{"message":{"content":"Well"},"finish_reason":"` + reason + `"}]}`}
	}
	answers := map[string]*harness.Answer{
		"length":  finish("length"),
		"refus":   finish("content_filter"),
		"bad key": {Status: http.StatusUnauthorized, Body: `{"error":{"message":"bad key"}}`},
	}
	provider := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		return harness.Reply{Instead: answers[r.Last().Content], Calls: []harness.Call{{ID: "c", Function: harness.Function{Name: "lookup", Arguments: "{}"}}}}
	})
	site := harness.NewSite(t)
	site.Write("reel.yaml", harness.Config(provider, harness.NewTool(t, "lookup", harness.Returns("more")))+"    max_steps: 3\n")
	server := site.Serve()
	for _, cause := range []string{"length", "refus", "bad key", "max_steps"} {
		turn := server.Ask("s", cause)
		equal(t, cause, turn.Status, events.Failed)
		contains(t, turn.Error, cause)
	}
	equal(t, "requests", provider.Count(), 3+3)
	site.Audit()
}
