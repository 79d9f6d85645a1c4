package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unique"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/console"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/replayer"
)

// replayFlags is the flags of "reel replay".
type replayFlags struct {
	against, failOn           []string
	junit, html               string
	fromSnapshot, fleet, live bool
	cap                       events.Spend
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "replay SESSION|FILE...|--all [--against CONFIG]",
		Short: "Decide sessions again, as they were or under a candidate config, and compare",
		Long: `Replay feeds each session's recorded inputs to the kernel's logic again, on the recorded clock
and seed, and compares every decision. With --against it does so under a candidate config.
Models and tools answer from the log: it needs no key, spends no tokens and runs no tool.
It exits with 1 if any session diverges.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			failing, err := f.check(cmd.Flags())
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("config") && !f.backtest() {
				fmt.Fprintln(a.err, "A replay uses each session's recorded definitions, and ignores -c. To try a config, give it with --against.")
			}
			backtests, release, err := a.backtests(cmd.Context(), &f)
			defer release()
			if err != nil {
				return err
			}
			return a.withSelection(cmd, args, func(sources []source) error {
				reports, err := a.replay(cmd.Context(), sources, backtests, &f)
				if err != nil {
					return err
				}
				return a.reportReplay(sources, reports, failing, &f)
			})
		},
	}
	addSelectionFlags(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.against, "against", nil, "a candidate `config` to backtest; repeat to compare several")
	flags.StringSliceVar(&f.failOn, "fail-on", []string{"decision", "input", "undetermined"}, "in a backtest, the `kinds` of divergence that fail, or none")
	flags.StringVar(&f.junit, "junit", "", "also write a JUnit report to this `file`")
	flags.StringVar(&f.html, "html", "", "also write the report, with its diffs, as one self-contained HTML `file`")
	flags.BoolVar(&f.fleet, "fleet", false, "share the work among the replayers that are running")
	flags.BoolVar(&f.live, "live", false, "ask the candidate's real model again at each step; tools still answer from the log")
	flags.Int64Var(&f.cap.Tokens, "max-tokens", 1_000_000, "with --live, stop asking a candidate after this many tokens")
	flags.Float64Var(&f.cap.Cost, "max-cost", 0, "with --live, stop asking a candidate at this cost, by its models' prices")
	flags.BoolVar(&f.fromSnapshot, "from-snapshot", false, "start each stored session at its latest snapshot, if it has one")
	return command
}

func (f *replayFlags) backtest() bool { return len(f.against) > 0 || f.live }

// check returns the kinds of divergence that fail. A log that cannot be replayed always does.
func (f *replayFlags) check(given *pflag.FlagSet) ([]protocol.DivergenceKind, error) {
	switch {
	case given.Changed("fail-on") && !f.backtest():
		return nil, usageError("--fail-on is for a backtest: name the config to try with --against")
	case (given.Changed("max-tokens") || given.Changed("max-cost")) && !f.live:
		return nil, usageError("--max-tokens and --max-cost go with --live, without which no model is asked")
	case f.fromSnapshot && f.backtest():
		return nil, usageError("a backtest needs whole sessions, so it cannot take --from-snapshot")
	case f.live && f.fleet:
		return nil, usageError("--live asks models with this process's keys, so it cannot take --fleet")
	case f.cap.Tokens < 1 || !(f.cap.Cost >= 0):
		return nil, usageError("--max-tokens and --max-cost must be positive")
	}
	for _, report := range []string{f.junit, f.html} { // a backtest can take long, and cost money
		if _, err := os.Stat(filepath.Dir(report)); report != "" && err != nil {
			return nil, usageError("cannot write %s: %v", report, err)
		}
	}
	failing := []protocol.DivergenceKind{protocol.DivergedDamaged, protocol.DivergedMissing}
	for _, name := range f.failOn {
		kind := protocol.DivergenceKind(name)
		if name != "none" && !slices.Contains(protocol.DivergenceKinds, kind) {
			return nil, usageError("--fail-on takes decision, input, undetermined or none, not %.40q", name)
		}
		failing = append(failing, kind)
	}
	return failing, nil
}

// replay returns a report for each candidate or, with none, one for the sessions as they were.
func (a *app) replay(ctx context.Context, sources []source, backtests []*backtest.Backtest, f *replayFlags) ([]*protocol.ReplayReport, error) {
	reports := []*protocol.ReplayReport{{}}
	request := api.ReplayRequest{FromSnapshot: f.fromSnapshot}
	for i, b := range backtests {
		reports = append(reports[:i], &protocol.ReplayReport{Candidate: b.Candidate.Name})
		if request.Candidates = append(request.Candidates, b.Candidate); len(sources) > 0 && sources[0].node != nil {
			b.Workers = &backtest.Workers{Bus: sources[0].node.Client.Bus}
		}
	}
	machine, shareSize := session.NewMachine(a.factories), 1
	if f.fleet {
		if shareSize = 50; slices.ContainsFunc(sources, func(s source) bool { return s.file != nil }) {
			return nil, usageError("--fleet replays stored sessions, not files")
		}
	}
	progress := render.NewProgress(a.err, len(sources), "session")
	err := inOrder(ctx, slices.Collect(slices.Chunk(sources, shareSize)), func(share []source) ([][]*protocol.Divergence, error) {
		if f.fleet {
			request := request
			request.Sessions = idsOf(share)
			return share[0].node.Client.Replay(ctx, request)
		}
		recording, err := share[0].recording(ctx, f.fromSnapshot)
		if partial, ok := errors.AsType[*recorded.Partial](err); ok {
			const cause = "it is only partly recorded"
			missing := &protocol.Divergence{SessionID: partial.SessionID, Seq: partial.Seq, Kind: protocol.DivergedMissing, Reason: cause + ": " + partial.Reason, Cause: cause}
			return [][]*protocol.Divergence{slices.Repeat([]*protocol.Divergence{missing}, max(1, len(backtests)))}, nil
		}
		if err != nil {
			return nil, err
		}
		found, err := replayer.Judge(ctx, machine, recording, backtests)
		return [][]*protocol.Divergence{found}, err
	}, func(sessions [][]*protocol.Divergence) error {
		for _, found := range sessions {
			for i, report := range reports {
				report.Add(shareTexts(found[i]))
			}
		}
		progress.Add(len(sessions))
		return nil
	})
	progress.Close()
	for i, b := range backtests {
		if b.Workers != nil && len(b.Workers.Asked()) > 0 {
			fmt.Fprintf(a.err, "For %s, workers in dry-run spoke for %s.\n", b.Candidate.Name, strings.Join(b.Workers.Asked(), ", "))
		}
		if b.Live != nil {
			reports[i].Live = b.Live.Report()
		}
	}
	return reports, err
}

// shareTexts keeps one copy of texts that repeat, since a candidate may change a million sessions in the same way.
func shareTexts(d *protocol.Divergence) *protocol.Divergence {
	if d == nil {
		return nil
	}
	shared := *d
	for _, text := range []*string{&shared.Reason, &shared.Cause, &shared.Recorded, &shared.Decided} {
		*text = unique.Make(*text).Value()
	}
	shared.SessionID = strings.Clone(d.SessionID) // it is part of a longer string
	return &shared
}

func (s source) recording(ctx context.Context, fromSnapshot bool) (*replayer.Recording, error) {
	if fromSnapshot && s.file == nil {
		return s.node.Replayer().Read(ctx, s.id, true)
	}
	records, damage, err := s.events(ctx)
	return &replayer.Recording{Events: records, Damage: damage, Live: s.file == nil}, err
}

func idsOf(sources []source) (ids []string) {
	for _, s := range sources {
		ids = append(ids, s.id)
	}
	return ids
}

func (a *app) reportReplay(sources []source, reports []*protocol.ReplayReport, failing []protocol.DivergenceKind, f *replayFlags) (err error) {
	failed := 0
	for _, report := range reports {
		for _, d := range report.Diverged {
			if slices.Contains(failing, d.Kind) {
				failed++
			}
		}
	}
	switch {
	case a.json && len(reports) == 1:
		err = a.print(reports[0])
	case a.json:
		err = a.print(reports)
	case len(sources) > 0:
		err = render.Replays(a.out, reports)
	}
	err = errors.Join(err,
		writeFile(f.junit, func(w io.Writer) error { return backtest.WriteJUnit(w, idsOf(sources), reports, failing) }),
		writeFile(f.html, func(w io.Writer) error { return console.WriteReport(w, reports) }))
	return cmp.Or(err, gate(len(sources), failed))
}

// writeFile writes a report's file, if one was asked for.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// gate is the outcome of a check on some sessions. One that checked nothing must not pass.
func gate(checked, failed int) error {
	switch {
	case checked == 0:
		return errors.New("no session matches")
	case failed > 0:
		return exitFailed
	}
	return nil
}
