package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// oneSession checks the arguments of a command that takes a session's id.
var oneSession = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error { return client.CheckID(args[0]) })

func (a *app) approveCommand(approved bool) *cobra.Command {
	approval := &events.Approval{Approved: approved, Key: client.NewKey()}
	order := api.Command{Approval: approval}
	command := &cobra.Command{
		Use: "approve SESSION", Short: "Let a waiting tool call run, and follow the turn", Args: oneSession,
		RunE: func(cmd *cobra.Command, args []string) error { return a.operate(cmd.Context(), args[0], order) },
	}
	if !approved {
		command.Use, command.Short = "deny SESSION", "Refuse a waiting tool call, and follow the turn"
	}
	command.Flags().Uint64Var(&order.Seq, "call", 0, "the call's `seq`, if several wait")
	command.Flags().StringVar(&approval.Reason, "reason", "", "why, for the log; the model sees the reason for a denial")
	return command
}

func (a *app) resolveCommand() *cobra.Command {
	var order api.Command
	var outcome, result string
	command := &cobra.Command{
		Use: "resolve SESSION --outcome succeeded|failed", Short: "Say what became of a call whose outcome is unknown", Args: oneSession,
		Long: `Resolve settles a tool call that started and never answered. Check with the tool's owner first;
the call's idempotency key is in the turn's JSON. The model is told, and a repeat of the call that
was waiting gets this answer in place of running. "reel sessions --status unknown" lists such sessions.`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if order.Settle, err = client.Settlement(outcome, result); err != nil {
				return fmt.Errorf("--outcome: %w", err)
			}
			order.Settle.Key = client.NewKey()
			return a.operate(cmd.Context(), args[0], order)
		},
	}
	command.Flags().Uint64Var(&order.Seq, "call", 0, "the call's `seq`, if several are unknown")
	command.Flags().StringVar(&outcome, "outcome", "", "succeeded or failed")
	command.Flags().StringVar(&result, "result", "", "what the tool would have answered, for the model")
	return command
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel SESSION", Short: "End a session's running turn", Args: oneSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.onStored(cmd.Context(), nil, forOperating, func(n *node.Node) error {
				return a.order(cmd.Context(), n, api.Command{SessionID: args[0], Actor: actor(), Cancel: &events.Cancel{Key: client.NewKey()}})
			})
		},
	}
}

// operate sends a command that may let a turn go on, and follows the turn if there are workers for it.
func (a *app) operate(ctx context.Context, id string, order api.Command) error {
	order.SessionID, order.Actor = id, actor()
	cfg, err := a.loadConfig()
	if err != nil && len(a.configs) > 0 {
		return err
	}
	return a.onStored(ctx, cfg, forTurns, func(n *node.Node) error {
		n.Started(ctx)
		if cfg == nil {
			n.Roster.Settle()
			if !slices.ContainsFunc(n.Roster.Workers(), func(w *presence.Worker) bool { return w.Kind == plugin.KindModel }) {
				return a.order(ctx, n, order)
			}
		}
		if turn, err := n.Client.Turn(ctx, id, 0); err != nil || turn.Status != events.Running && turn.Status != events.Waiting {
			return a.order(ctx, n, order) // how an earlier turn ended is not this command's outcome
		}
		return a.seeThrough(ctx, n.Client, id, func(ctx context.Context) (api.Outcome, error) { return n.Client.Do(ctx, order) })
	})
}

// seeThrough follows the turn that start concerns, and says how it stands.
func (a *app) seeThrough(ctx context.Context, c *client.Client, id string, start func(context.Context) (api.Outcome, error)) error {
	turn, started, err := a.follow(ctx, c, id, start)
	if !started {
		return a.refusal(turn, err)
	}
	if err == nil && turn.Status != events.Running {
		defer a.tellUnfinished(ctx, c, id)
	}
	return a.conclude(turn, true, err)
}

// tellUnfinished says what carries on a turn that the command leaves running, such as a queued message's.
func (a *app) tellUnfinished(ctx context.Context, c *client.Client, id string) {
	if latest, err := c.Turn(ctx, id, 0); err == nil && latest.Status == events.Running {
		fmt.Fprintf(a.err, "Session %s has a turn that is not over. It goes on whenever its config runs, as under reel serve, and reel cancel ends it.\n", id)
	}
}

// order sends a command, and does not follow the turn.
func (a *app) order(ctx context.Context, n *node.Node, order api.Command) error {
	outcome, err := n.Client.Finish(ctx, order)
	if err != nil {
		return a.refusal(outcome.Turn, err)
	}
	defer a.tellUnfinished(ctx, n.Client, order.SessionID)
	if a.json {
		return a.print(&outcome.Turn)
	}
	_, err = fmt.Fprintf(a.out, "Logged as seq %d. The turn's status is %s.\n", outcome.Seq, outcome.Turn.Status)
	return err
}

// refusal keeps the JSON document a turn, where there is one.
func (a *app) refusal(turn protocol.Turn, err error) error {
	if a.json && turn.Status != "" {
		turn.Error = err.Error()
		_ = a.print(&turn)
	}
	return err
}
