package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
)

func (a *app) sessionsCommand() *cobra.Command {
	var limit uint
	command := &cobra.Command{
		Use: "sessions", Short: "List sessions, the latest first", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var found []protocol.Summary
			filter, err := filterOf(cmd)
			if err == nil && !a.noData() {
				err = a.asGuest(cmd.Context(), nil, forListing, func(n *node.Node) error {
					for summary, err := range n.Client.Sessions(cmd.Context(), filter) {
						if found = append(found, summary); err != nil || uint(len(found)) == limit {
							return err
						}
					}
					return nil
				})
			}
			if err != nil {
				return err
			}
			return a.printSessions(found)
		},
	}
	addFilterFlags(command)
	command.Flags().UintVarP(&limit, "limit", "n", 0, "list at most this many")
	return command
}

func (a *app) printSessions(sessions []protocol.Summary) error {
	if a.json {
		return a.print(sessions)
	}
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
