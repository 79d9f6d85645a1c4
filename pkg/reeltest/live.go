package reeltest

import (
	"context"
	"errors"
	"fmt"

	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/dataset"
	"github.com/reel/reel/internal/direct"
	"github.com/reel/reel/internal/host"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/internal/similarity"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// MaxTokens is the most that one call of Eval spends, give or take its last request.
const MaxTokens = 1_000_000

// Similar fails the test unless two texts have at least that share of their words in common, from 0 to 1.
// It ignores case, punctuation and order, and knows nothing of meaning.
func Similar(t T, got, want string, least float64) {
	t.Helper()
	if alike := similarity.Text(got, want); !(alike >= least) {
		t.Errorf("the similarity is %.2f, below %.2f\n  got:  %s\n  want: %s", alike, least, got, want)
	}
}

// Eval has a config's real model take each recorded turn again, with its calls answered from the file. It fails the
// test unless the model makes the same calls, and a reply that is Similar. Turns that went badly are passed over.
func Eval(t T, file, configFile string, least float64, factories ...plugin.Factory) {
	t.Helper()
	cfg, _, err := load(configFile, factories)
	if err != nil {
		report(t, err)
		return
	}
	var secrets secret.Set
	models, err := direct.Open(t.Context(), cfg, host.Options{Secrets: &secrets})
	if err != nil {
		report(t, err)
		return
	}
	defer func() { _ = models.Close(context.WithoutCancel(t.Context())) }()
	live := &backtest.Live{Generate: models.Generate, Price: models.Price, Cap: events.Spend{Tokens: MaxTokens}}
	suite, ran := &dataset.Suite{Config: cfg, Ask: live.Ask, Similarity: least}, false
	eachSession(t, file, func(records []events.Record) error {
		cases, err := dataset.Cases(records)
		for _, c := range cases {
			if c.Skip() != "" {
				continue
			}
			result, failure := suite.Run(t.Context(), c)
			if ran = true; failure != nil {
				result.Reason = failure.Error()
			}
			if !result.Passed {
				err = errors.Join(err, fmt.Errorf("turn %s fails: %s", c.ID, secrets.Redact(result.Reason)))
			}
		}
		return err
	})
	if !ran {
		t.Errorf("%s has no turn that went well", file)
	}
}
