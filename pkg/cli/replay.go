package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/replayer"
)

func (a *app) replayCommand() *cobra.Command {
	var fromSnapshot bool
	command := &cobra.Command{
		Use:   "replay SESSION|FILE...|--all",
		Short: "Decide sessions again from their recorded inputs, and compare",
		Long: `Replay feeds each session's recorded inputs to the kernel's logic again, on the recorded clock
and seed, and compares every decision. Models and tools answer from the log: it needs no config
or key, spends no tokens and runs no tool. It exits with 1 if any session diverges.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSelection(cmd, args, func(sources []source) error { return a.replay(cmd.Context(), sources, fromSnapshot) })
		},
	}
	addSelectionFlags(command)
	command.Flags().BoolVar(&fromSnapshot, "from-snapshot", false, "start each stored session at its latest snapshot, if it has one")
	return command
}

func (a *app) replay(ctx context.Context, sources []source, fromSnapshot bool) error {
	var report protocol.ReplayReport
	machine := session.NewMachine(a.factories)
	err := inOrder(ctx, sources, func(s source) (*protocol.Divergence, error) {
		if s.file == nil {
			return s.node.Replayer().Stored(ctx, api.ReplayRequest{SessionID: s.id, FromSnapshot: fromSnapshot})
		}
		records, damage, err := s.events(ctx)
		return replayer.Replay(machine, &replayer.Recording{Events: records, Damage: damage}), err
	}, func(d *protocol.Divergence) error {
		if report.Add(d); d != nil && !a.json {
			fmt.Fprintf(a.out, "session %s diverges at seq %d (%s): %s\n", d.SessionID, d.Seq, d.Kind, render.Inert(d.Reason))
			if d.Recorded != "" {
				fmt.Fprintf(a.out, "  recorded: %s\n  decided:  %s\n", render.Inert(d.Recorded), render.Inert(d.Decided))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if a.json {
		err = a.print(&report)
	} else if report.Sessions > 0 {
		_, err = fmt.Fprintf(a.out, "%s: %d identical, %d diverged\n", render.Count(report.Sessions, "session"), report.Identical, len(report.Diverged))
	}
	return cmp.Or(err, gate(report.Sessions, len(report.Diverged)))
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
