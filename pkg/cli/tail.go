package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// tailer is one run of "reel tail".
type tailer struct {
	*app
	filter protocol.Filter
	types  client.Types
	full   bool
}

func (a *app) tailCommand() *cobra.Command {
	t := &tailer{app: a}
	var types []string
	command := &cobra.Command{
		Use: "tail [SESSION]", Short: "Follow the events of all sessions, or of one, as they happen", Args: cobra.MaximumNArgs(1),
		Example: "  reel tail --agent support --type tool_call,turn_end\n  reel tail --since 10m --json",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if t.filter, err = filterOf(cmd); err != nil {
				return err
			}
			if t.types, err = client.ParseTypes(types); err != nil {
				return err
			}
			if err = t.run(cmd.Context(), args); cmd.Context().Err() != nil {
				return nil // a signal is how a tail ends
			}
			return err
		},
	}
	addFilterFlags(command)
	command.Flags().Lookup("since").Usage = "start at a time (2027-01-31, RFC 3339) or a span ago (90m, 7d)"
	command.Flags().StringArrayVar(&types, "type", nil, "only events of this `list` of types")
	command.Flags().BoolVar(&t.full, "full", false, "do not shorten anything to one line")
	return command
}

func (t *tailer) run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		services := forListing
		if t.filter == (protocol.Filter{}) {
			services = forReading
		}
		return t.asGuest(ctx, nil, services, func(n *node.Node) error { return t.followFleet(ctx, n.Client) })
	}
	if t.filter != (protocol.Filter{Since: t.filter.Since}) {
		return usageError("name a session or give filters that pick sessions, not both")
	}
	if err := client.CheckID(args[0]); err != nil {
		return err
	}
	return t.asGuest(ctx, nil, forReading, func(n *node.Node) error { return t.followSession(ctx, n.Client, args[0], t.filter.Since) })
}

func (t *tailer) followFleet(ctx context.Context, c *client.Client) error {
	tail, err := c.Tail(ctx, t.filter, t.types)
	if err != nil {
		return err
	}
	fmt.Fprintln(t.err, "Following sessions. Ctrl-C stops.")
	for records, err := range tail.Commits(ctx) {
		for i := range records {
			if err := t.write(&records[i]); err != nil {
				return err
			}
		}
		if err != nil {
			t.complain(err.Error())
		}
	}
	return nil
}

func (t *tailer) followSession(ctx context.Context, c *client.Client, id string, since time.Time) error {
	follower, err := c.Follow(id)
	if err != nil {
		return err
	}
	defer follower.Close()
	fmt.Fprintf(t.err, "Following session %s. Ctrl-C stops.\n", id)
	for update, err := range follower.Updates(ctx) {
		if record := update.Event; record != nil && t.types.Picks(record) && !record.Time.Before(since) {
			err = t.write(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tailer) write(record *events.Record) error {
	if t.printed = true; !t.json {
		return render.TailLine(t.out, &record.Event, t.full)
	}
	_, err := fmt.Fprintln(t.out, render.InertJSON(string(record.Line)))
	return err
}
