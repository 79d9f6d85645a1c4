package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
)

func (a *app) usageCommand() *cobra.Command {
	var by []string
	command := &cobra.Command{
		Use: "usage", Short: "Sum tokens, cost, turns and calls", Args: cobra.NoArgs,
		Example: "  reel usage --by user,day --since 7d\n  reel usage --by label:team --csv",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var report protocol.UsageReport
			if report.By, err = protocol.ParseDimensions(by); err != nil {
				return err
			}
			err = a.query(cmd, func(c *client.Client, filter protocol.Filter) (err error) {
				report, err = c.Usage(cmd.Context(), filter, report.By)
				return err
			})
			if err != nil {
				return err
			}
			return a.printReport(cmd, &report, render.UsageCSV(&report), func() error {
				if len(report.Rows) == 0 {
					fmt.Fprintln(a.err, "No usage.")
					return nil
				}
				return render.Usage(a.out, &report)
			})
		},
	}
	addReportFlags(command)
	command.Flags().StringArrayVar(&by, "by", nil, "group by a `list` of user, agent, model, day and label:NAME")
	return command
}

func (a *app) failuresCommand() *cobra.Command {
	var limit uint
	command := &cobra.Command{
		Use: "failures", Short: "Cluster failed turns and tool calls by cause, the commonest first", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var clusters []protocol.Cluster
			err := a.query(cmd, func(c *client.Client, filter protocol.Filter) (err error) {
				clusters, err = c.Failures(cmd.Context(), filter, int(limit))
				return err
			})
			if err != nil {
				return err
			}
			return a.printReport(cmd, clusters, render.FailuresCSV(clusters), func() error {
				if len(clusters) == 0 {
					fmt.Fprintln(a.err, "No failures.")
					return nil
				}
				return render.Failures(a.out, clusters)
			})
		},
	}
	addReportFlags(command)
	command.Flags().UintVarP(&limit, "limit", "n", 0, "list at most this many causes")
	return command
}

func addReportFlags(command *cobra.Command) {
	addFilterFlags(command)
	command.Flags().Bool("csv", false, "write CSV")
}

// query has ask put a command's filter to a recorder. With no data directory there is nothing to ask.
func (a *app) query(cmd *cobra.Command, ask func(*client.Client, protocol.Filter) error) error {
	if csv, _ := cmd.Flags().GetBool("csv"); csv && a.json {
		return usageError("give --json or --csv, not both")
	}
	filter, err := filterOf(cmd)
	if err != nil || a.noData() {
		return err
	}
	return a.asGuest(cmd.Context(), nil, forListing, func(n *node.Node) error { return ask(n.Client, filter) })
}

// printReport writes a report in the form that the command line asks for.
func (a *app) printReport(cmd *cobra.Command, document any, sheet render.Sheet, table func() error) error {
	if a.json {
		return a.print(document)
	}
	if csv, _ := cmd.Flags().GetBool("csv"); csv {
		return render.CSV(a.out, sheet)
	}
	return table()
}
