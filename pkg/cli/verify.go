package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/events"
)

type verifyReport struct {
	Sessions int                    `json:"sessions"`
	Verified int                    `json:"verified"`
	Failed   []*events.CorruptError `json:"failed"`
}

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify SESSION|FILE...|--all", Short: "Check the sequence and the hash chain of sessions",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSelection(cmd, args, func(sources []source) error { return a.verify(cmd, sources) })
		},
	}
	addSelectionFlags(command)
	return command
}

func (a *app) verify(cmd *cobra.Command, sources []source) error {
	report := verifyReport{Sessions: len(sources)}
	err := inOrder(cmd.Context(), sources, func(s source) (*events.CorruptError, error) {
		records, damage, err := s.events(cmd.Context())
		if s.file != nil { // reading a stored session verifies it
			if earlier, ok := errors.AsType[*events.CorruptError](events.Verify(records)); ok && earlier.Seq <= uint64(len(records)) {
				damage = earlier
			}
		}
		return damage, err
	}, func(damage *events.CorruptError) error {
		if damage == nil {
			report.Verified++
		} else if report.Failed = append(report.Failed, damage); !a.json {
			fmt.Fprintln(a.out, render.Inert(damage.Error()))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if a.json {
		err = a.print(&report)
	} else if report.Sessions > 0 {
		_, err = fmt.Fprintf(a.out, "%s: %d verified, %d damaged\n", render.Count(report.Sessions, "session"), report.Verified, len(report.Failed))
	}
	if all, _ := cmd.Flags().GetBool("all"); all && err == nil && len(sources) > 0 {
		err = sources[0].node.Client.Log.CheckTruncation(cmd.Context()) // whole commits may be gone, which no chain would show
	}
	return cmp.Or(err, gate(report.Sessions, len(report.Failed)))
}
