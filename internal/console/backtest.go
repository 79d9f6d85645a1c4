package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// A backtest takes the latest sessions that pass its filters. A larger one is for the command line.
	defaultBacktest, maxBacktest = 200, 5000
	// It goes to the replayers in shares, a few at a time.
	shareSize, sharesAtOnce = 50, 4
)

type backtestView struct {
	filters filters
	choices choices
	// changes is YAML, to be laid over the config in force.
	changes string
	example string
	limit   int
	report  *protocol.ReplayReport
	problem error
}

func (c *Console) backtestForm(w http.ResponseWriter, r *http.Request) error {
	return show(w, r, backtestPage(&backtestView{filters: filters(r.Form), choices: c.choices(), example: exampleChanges(c.Config()), limit: defaultBacktest}), nil)
}

func (c *Console) backtest(w http.ResponseWriter, r *http.Request) error {
	limit, err := numeric(r, "limit")
	if err != nil {
		return err
	}
	v := &backtestView{filters: filters(r.Form), choices: c.choices(), example: exampleChanges(c.Config()), changes: typed(r, "changes"), limit: cmp.Or(int(limit), defaultBacktest)}
	if v.report, v.problem = c.runBacktest(r.Context(), v); v.problem != nil || !r.Form.Has("download") {
		return show(w, r, backtestPage(v), v.problem)
	}
	attach(w, "backtest.html", "text/html; charset=utf-8")
	_ = WriteReport(w, []*protocol.ReplayReport{v.report})
	return nil
}

func (c *Console) runBacktest(ctx context.Context, v *backtestView) (*protocol.ReplayReport, error) {
	if v.limit > maxBacktest {
		return nil, protocol.Errorf(protocol.CodeInvalid, "the console backtests at most %d sessions; reel replay has no limit", maxBacktest)
	}
	filter, err := client.ParseFilter(v.filters.get)
	if err != nil {
		return nil, err
	}
	cfg, err := c.Config().Overlay("changes", v.changes)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	sessions, err := c.selection(ctx, filter, v.limit)
	if err != nil {
		return nil, err
	}
	candidate := backtest.NewCandidate("the config in force, with your changes", cfg)
	if v.changes == "" {
		candidate.Name = "the config in force"
	}
	shares := slices.Collect(slices.Chunk(sessions, shareSize))
	found := make([][][]*protocol.Divergence, len(shares))
	replaying, ctx := errgroup.WithContext(ctx)
	replaying.SetLimit(sharesAtOnce)
	for i, share := range shares {
		request := api.ReplayRequest{Candidates: []*backtest.Candidate{candidate}}
		for _, summary := range share {
			request.Sessions = append(request.Sessions, summary.SessionID)
		}
		replaying.Go(func() (err error) {
			found[i], err = c.Client.Replay(ctx, request)
			return err
		})
	}
	if err := replaying.Wait(); err != nil {
		return nil, err
	}
	report := &protocol.ReplayReport{Candidate: candidate.Name}
	for _, divergences := range slices.Concat(found...) {
		report.Add(divergences[0])
	}
	return report, nil
}

// selection returns the latest sessions that pass a filter, after the one that its text is the id of.
func (c *Console) selection(ctx context.Context, filter protocol.Filter, limit int) ([]protocol.Summary, error) {
	sessions, err := c.Client.List(ctx, filter, limit)
	if err != nil {
		return nil, err
	}
	n, err := c.lookUp(ctx, filter)
	if n != nil && !slices.ContainsFunc(sessions, func(s protocol.Summary) bool { return s.SessionID == n.SessionID }) {
		sessions = slices.Insert(sessions[:min(len(sessions), limit-1)], 0, n.Summary)
	}
	return sessions, err
}

// exampleChanges shows the form of changes, with some that the config would accept.
func exampleChanges(cfg *config.Config) string {
	if len(cfg.Agents) == 0 {
		return ""
	}
	agent := cfg.Agents[0]
	changes := "agents:\n  " + agent.Name + ":\n    system: Answer in one sentence."
	if n := len(agent.Tools); n > 0 {
		changes += "\n    approve: [" + agent.Tools[n-1] + "]"
	}
	return changes
}
