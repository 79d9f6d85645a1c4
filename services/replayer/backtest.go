package replayer

import (
	"context"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/protocol"
)

// share does one share of a fleet's job. It keeps nothing, so if it dies, its share is just sent again.
func (r *Replayer) share(ctx context.Context, request api.ReplayRequest) (found [][]*protocol.Divergence, err error) {
	var backtests []*backtest.Backtest
	workers := &backtest.Workers{Bus: r.Bus}
	for _, candidate := range request.Candidates {
		backtests = append(backtests, &backtest.Backtest{Machine: r.Machine, Candidate: candidate, Workers: workers})
	}
	for _, id := range request.Sessions {
		recording, err := r.Read(ctx, id, request.FromSnapshot)
		if err != nil {
			return nil, err
		}
		divergences, err := Judge(ctx, r.Machine, recording, backtests)
		if err != nil {
			return nil, err
		}
		found = append(found, divergences)
	}
	return found, nil
}

// Judge returns a recording's divergence under each candidate or, if there are none, under its own definitions.
func Judge(ctx context.Context, machine *session.Machine, recording *Recording, backtests []*backtest.Backtest) (found []*protocol.Divergence, err error) {
	if len(backtests) == 0 {
		return []*protocol.Divergence{Replay(machine, recording)}, nil
	}
	for _, b := range backtests {
		d, err := b.Session(ctx, recording.Events, recording.Damage)
		if err != nil {
			return nil, err
		}
		found = append(found, d)
	}
	return found, nil
}
