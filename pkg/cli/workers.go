package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
)

func (a *app) workersCommand() *cobra.Command {
	return &cobra.Command{
		Use: "workers", Short: "List the services and workers that are alive, and what each serves", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.noData() {
				return a.printMembers(nil)
			}
			return a.asGuest(cmd.Context(), nil, forReading, func(n *node.Node) error {
				n.Roster.Settle()
				return a.printMembers(n.Roster.Members())
			})
		},
	}
}

func (a *app) printMembers(all []protocol.Member) error {
	if a.json {
		return a.print(all)
	}
	if len(all) == 0 {
		fmt.Fprintln(a.err, "Nothing is running.")
		return nil
	}
	rows := [][]string{{"KIND", "NAME", "ID", "HOST", "VERSION", "STATE", "RUNNING", "QUEUED", "SERVES"}}
	for _, m := range all {
		rows = append(rows, []string{
			m.Kind, m.Name, m.ID, m.Host, m.Version, m.State, strconv.Itoa(m.Running), strconv.Itoa(m.Queued), cmp.Or(m.Problem, strings.Join(m.Tools, ", ")),
		})
	}
	return render.Table(a.out, rows)
}
