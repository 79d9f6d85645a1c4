package cli

import (
	"context"
	"errors"
	"log/slog"

	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/direct"
	"github.com/reel/reel/internal/host"
	"github.com/reel/reel/internal/session"
)

// backtests loads each candidate. With --live and none named, the config in force is the candidate.
func (a *app) backtests(ctx context.Context, f *replayFlags) (backtests []*backtest.Backtest, release func(), err error) {
	var opened []*direct.Models
	release = func() {
		for _, models := range opened {
			_ = models.Close(a.impatient)
		}
	}
	add := func(name string, cfg *config.Config, err error) error {
		if err != nil {
			return err
		}
		b := &backtest.Backtest{Machine: session.NewMachine(a.factories), Candidate: backtest.NewCandidate(name, cfg)}
		if backtests = append(backtests, b); !f.live {
			return nil
		}
		models, err := direct.Open(ctx, cfg, host.Options{Log: a.logger(slog.LevelWarn), Secrets: &a.secrets})
		if err != nil {
			return err
		}
		opened, b.Live = append(opened, models), &backtest.Live{Generate: models.Generate, Price: models.Price, Cap: f.cap}
		if unpriced := models.Unpriced(); f.cap.Cost > 0 && unpriced != "" {
			return usageError("--max-cost needs a price for the model %s", unpriced)
		}
		return nil
	}
	for _, path := range f.against {
		cfg, loadErr := config.Load([]string{path}, a.factories)
		err = errors.Join(err, add(path, cfg, loadErr))
	}
	if f.live && len(f.against) == 0 {
		cfg, loadErr := a.loadConfig()
		err = add("the config in force", cfg, loadErr)
	}
	return backtests, release, err
}
