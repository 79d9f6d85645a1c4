package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/kernel"
	memoryworker "github.com/reel/reel/services/memory-worker"
	"github.com/reel/reel/services/recorder"
)

func (a *app) eraseCommand() *cobra.Command {
	var request protocol.EraseRequest
	var yes bool
	var wait time.Duration
	command := &cobra.Command{
		Use: "erase SESSION|--user USER", Short: "Remove a session's or a user's content for good", Args: cobra.MaximumNArgs(1),
		Long: `Erase removes sessions, with their child sessions and forks, from the stream, its archives, the recorder,
the memories and the recordings. Each leaves a tombstone, and its id cannot be used again. It lists the sessions
and asks first. Run it with the config that names your memories and observers, so that their files are cleared too.`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.SessionID = strings.Join(args, ""); (request.SessionID == "") == (request.User == "") {
				return usageError("name a session, or else give --user")
			}
			if wait <= 0 {
				return usageError("--wait must be above zero")
			}
			var cfg *config.Config
			if len(a.configs) > 0 && a.nats == "" && !request.DryRun { // a fleet runs its own memories and observers
				if cfg, err = a.loadConfig(); err != nil {
					return err
				}
			}
			return a.onStored(cmd.Context(), cfg, []string{recorder.Name, kernel.Name, memoryworker.Name}, func(n *node.Node) error {
				n.Started(cmd.Context())
				n.Client.ErasureWait = wait
				return a.erase(cmd.Context(), n.Client, request, yes)
			}, func(opts *node.Options) { opts.Observe = true })
		},
	}
	command.Flags().StringVar(&request.User, "user", "", "erase every session of this `user`")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "only list what would be erased")
	command.Flags().DurationVar(&wait, "wait", client.DefaultErasureWait, "how long to wait for a recorder, memory or observer that is behind")
	return command
}

func (a *app) erase(ctx context.Context, c *client.Client, request protocol.EraseRequest, yes bool) error {
	slow := time.AfterFunc(client.SlowErasure, func() { fmt.Fprintln(a.err, "Waiting for a recorder to list the sessions.") })
	plan, err := c.PlanErasure(ctx, request)
	slow.Stop()
	if err != nil {
		return err
	}
	erasure := client.Outline(plan)
	if err := a.listErasure(ctx, c, plan, erasure); err != nil {
		return err
	}
	if !request.DryRun {
		if !yes {
			err = a.confirmErasure(ctx, len(plan))
		}
		if err == nil {
			erasure, err = c.Erase(ctx, plan, actor(), func(holder string) {
				fmt.Fprintf(a.err, "The log is erased. Waiting for %s to drop its copy.\n", render.Inert(holder))
			})
		}
	}
	if erasure.Erased && len(plan) > 0 && len(a.configs) == 0 && a.nats == "" {
		fmt.Fprintln(a.err, "No config was given, so any memory or observer that is not running keeps its copy until it next starts.")
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return a.print(&erasure)
	case erasure.Erased:
		_, err = fmt.Fprintf(a.out, "Erased %s.\n", render.Count(len(erasure.Sessions), "session"))
	}
	return err
}

// listErasure shows no text of the sessions, since what a command prints is often kept.
func (a *app) listErasure(ctx context.Context, c *client.Client, plan []protocol.Summary, erasure protocol.Erasure) error {
	if a.json {
		return nil
	}
	if len(plan) == 0 {
		fmt.Fprintln(a.err, "That user has no sessions.")
		return nil
	}
	rows := [][]string{{"SESSION", "STATUS", "UPDATED", "EVENTS", "IS"}}
	for _, s := range plan {
		if s.Archive == "" { // a session that was resumed keeps its archive
			if stub, err := c.Log.Replacement(ctx, s.SessionID, 0); err == nil && stub.Archived() {
				s.Archive = stub.Stub.Archive.File
			}
		}
		var facts []string
		for _, fact := range [][2]string{{"a child of ", s.Parent}, {"a fork of ", s.ForkOf}, {"archived as ", s.Archive}} {
			if fact[1] != "" {
				facts = append(facts, fact[0]+fact[1])
			}
		}
		rows = append(rows, []string{s.SessionID, string(s.Status), s.UpdatedAt.Local().Format("2006-01-02 15:04"), fmt.Sprint(s.Events), strings.Join(facts, ", ")})
	}
	err := render.Table(a.out, rows)
	for _, id := range erasure.Kept {
		fmt.Fprintf(a.err, "Session %s is not erased, and holds some of the same text.\n", id)
	}
	if n := len(erasure.Purged); n > 0 {
		fmt.Fprintf(a.err, "The bytes of %s, archived without --overwrite, may stay in NATS's files until it compacts them. No command returns them.\n", render.Count(n, "session"))
	}
	return err
}

func (a *app) confirmErasure(ctx context.Context, sessions int) error {
	if sessions == 0 {
		return nil
	}
	if !a.canAsk() {
		return usageError("nothing was erased: there is no terminal to ask on, so give --yes")
	}
	answer, _ := a.keyboard().Ask(ctx, fmt.Sprintf("Erase %s for good? yes or no: ", render.Count(sessions, "session")))
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was erased")
	}
	return nil
}
