package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
)

func (a *app) sessionsCommand() *cobra.Command {
	var limit uint
	command := &cobra.Command{
		Use: "sessions", Short: "List sessions, the latest first", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var found []protocol.Summary
			err := a.query(cmd, func(c *client.Client, filter protocol.Filter) (err error) {
				found, err = c.List(cmd.Context(), filter, int(limit))
				return err
			})
			if err != nil {
				return err
			}
			return a.printReport(cmd, found, render.SessionsCSV(found), func() error { return a.printSessions(found) })
		},
	}
	addReportFlags(command)
	command.Flags().UintVarP(&limit, "limit", "n", 0, "list at most this many")
	return command
}

func (a *app) printSessions(sessions []protocol.Summary) error {
	if len(sessions) == 0 {
		fmt.Fprintln(a.err, "No sessions.")
		return nil
	}
	rows := [][]string{{"SESSION", "STATUS", "AGENT", "USER", "TURNS", "UPDATED", "FIRST MESSAGE"}}
	for _, s := range sessions {
		status := string(s.Status)
		if len(s.Unknown) > 0 {
			status += fmt.Sprintf(" (%d unknown)", len(s.Unknown))
		}
		if s.Damage != "" {
			status += " (damaged)"
		}
		rows = append(rows, []string{
			s.SessionID, status, s.Agent, s.User, strconv.Itoa(s.Turns), s.UpdatedAt.Local().Format("2006-01-02 15:04"), render.Line(s.Title, 50),
		})
	}
	if slices.ContainsFunc(sessions, func(s protocol.Summary) bool { return s.Parent != "" }) {
		rows[0] = slices.Insert(rows[0], 1, "PARENT")
		for i := range sessions {
			rows[i+1] = slices.Insert(rows[i+1], 1, sessions[i].Parent)
		}
	}
	return render.Table(a.out, rows)
}
