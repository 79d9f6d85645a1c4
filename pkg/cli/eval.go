package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/dataset"
	"github.com/reel/reel/internal/direct"
	"github.com/reel/reel/internal/host"
	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

type evalReport struct {
	Cases  int `json:"cases"`
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// Skipped counts the cases that are no test of a model, and NotRun those that were not reached.
	Skipped int `json:"skipped"`
	NotRun  int `json:"not_run"`
	// Error says why it stopped early.
	Error   string              `json:"error,omitzero"`
	Spent   protocol.LiveTotals `json:"spent"`
	Results []dataset.Result    `json:"results"`
	Skips   []evalSkip          `json:"skips"`
}

type evalSkip struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

func (a *app) evalCommand() *cobra.Command {
	var suite dataset.Suite
	var live backtest.Live
	command := &cobra.Command{
		Use: "eval FILE...", Short: "Run exported cases on the config's real model, as a regression suite", Args: cobra.MinimumNArgs(1),
		Long: `Eval gives each case of "reel export --format eval" to the config's model, prompt and tools. It spends
tokens, and runs no tool: calls are answered from the case. A case passes if the model makes the
same calls and a similar reply. It exits with 1 if any fails, or is not reached.`,
		Example: "  reel export --all --format eval > cases.jsonl\n  reel eval -c candidate.yaml cases.jsonl",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if live.Cap.Tokens < 1 || !(suite.Similarity >= 0 && suite.Similarity <= 1) {
				return usageError("--max-tokens must be positive, and --min-similarity from 0 to 1")
			}
			if suite.Config, err = a.loadConfig(); err != nil {
				return err
			}
			models, err := direct.Open(cmd.Context(), suite.Config, host.Options{Log: a.logger(slog.LevelWarn), Secrets: &a.secrets})
			if err != nil {
				return err
			}
			defer func() { _ = models.Close(a.impatient) }()
			live.Generate, live.Price, suite.Ask = models.Generate, models.Price, live.Ask
			return a.eval(cmd.Context(), args, &suite, &live)
		},
	}
	flags := command.Flags()
	flags.StringVar(&suite.Agent, "agent", "", "the `agent` to give every case to, in place of its own")
	flags.Float64Var(&suite.Similarity, "min-similarity", 0.5, "the `share` of words that a reply must have in common with its case's")
	flags.Int64Var(&live.Cap.Tokens, "max-tokens", 1_000_000, "stop asking after this many tokens")
	return command
}

func (a *app) eval(ctx context.Context, paths []string, suite *dataset.Suite, live *backtest.Live) (err error) {
	var report evalReport
	var stopped error
	progress := render.NewFileProgress(a.err, paths, "case")
	run := func(c *dataset.Case, size int) {
		defer progress.AddSized(size)
		var result dataset.Result
		if report.Cases++; c.Skip() != "" {
			progress.Close()
			a.addSkip(&report, c)
			return
		}
		if stopped == nil {
			result, stopped = suite.Run(ctx, c)
		}
		failure, _ := errors.AsType[*events.Failure](stopped)
		if failure != nil && (failure.Kind == events.KindContextOverflow || failure.Kind == events.KindTooLarge) {
			result.Reason, stopped = stopped.Error(), nil // it is this case's alone
		}
		if stopped != nil {
			report.NotRun++
			return
		}
		if !result.Passed {
			progress.Close()
		}
		a.addResult(&report, result)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = a.eachCase(paths[i], run)
	}
	progress.Close()
	if err = cmp.Or(err, stopped); err != nil {
		if report.Results == nil && !errors.Is(err, backtest.ErrCapped) {
			return err
		}
		report.Error = a.secrets.Redact(err.Error())
	}
	report.Spent = live.Report().Candidate
	return cmp.Or(a.reportEval(&report), err, evalGate(&report))
}

// eachCase streams a file's cases, up to the first line that is none.
func (a *app) eachCase(path string, use func(c *dataset.Case, size int)) error {
	file, err := a.openInput(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for line, err := range jsonl.Lines(file) {
		if err != nil {
			return &logfile.Error{Path: path, Err: err}
		}
		at := fmt.Sprintf("%s:%d", path, line.Number)
		c, err := dataset.ParseCase(line.Text)
		if err != nil {
			return &logfile.Error{Path: at, Err: err}
		}
		c.ID = cmp.Or(c.ID, at)
		use(c, len(line.Text))
	}
	return nil
}

func (a *app) addSkip(report *evalReport, c *dataset.Case) {
	report.Skipped++
	report.Skips = append(report.Skips, evalSkip{c.ID, c.Skip()})
	if c.Label.Exemplary() && !a.json { // that a bad turn is skipped surprises nobody
		fmt.Fprintln(a.out, render.Inert(c.ID+" is skipped: "+c.Skip()))
	}
}

func (a *app) addResult(report *evalReport, result dataset.Result) {
	result.Reply, result.Reason = a.secrets.Redact(result.Reply), a.secrets.Redact(result.Reason)
	if report.Results = append(report.Results, result); result.Passed {
		report.Passed++
	} else if report.Failed++; !a.json {
		fmt.Fprintln(a.out, render.Inert(result.ID+" fails: "+result.Reason))
	}
}

func (a *app) reportEval(report *evalReport) error {
	if a.json {
		return a.print(report)
	}
	usage := report.Spent.Usage
	_, err := fmt.Fprintf(a.out, "%s: %d passed, %d failed, %d skipped, %d not run; %d tokens\n",
		render.Count(report.Cases, "case"), report.Passed, report.Failed, report.Skipped, report.NotRun, usage.Input+usage.Output)
	return err
}

func evalGate(report *evalReport) error {
	if len(report.Results) == 0 {
		return errors.New(`no case can be run: each needs the label good, unrated or corrected, and no "not_runnable"`)
	}
	return gate(len(report.Results), report.Failed)
}
