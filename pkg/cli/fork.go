package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
)

func (a *app) forkCommand() *cobra.Command {
	var fork client.Fork
	var id, message, result string
	command := &cobra.Command{
		Use: "fork SESSION --at SEQ", Short: "Run a session on from an earlier event, with something changed", Args: oneSession,
		Long: `Fork starts a new session as a copy of another up to an event, and runs on from there under the
config in force. The model is asked for real. Tools answer from the parent's record, and a call
that it has no answer to fails the turn, unless --live-tools lets it run.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if fork.Parent, fork.Actor = args[0], actor(); fork.At == 0 {
				return usageError("say where to fork with --at SEQ; reel show lists the seqs")
			}
			if cmd.Flags().Changed("message") {
				fork.Message = &message
			}
			if cmd.Flags().Changed("result") {
				fork.Result = &result
			}
			cfg, err := a.loadConfig()
			if err != nil {
				return err
			}
			id = cmp.Or(id, client.NewSessionID())
			return a.onStored(cmd.Context(), cfg, forTurns, func(n *node.Node) error {
				return a.seeThrough(cmd.Context(), n.Client, id, func(ctx context.Context) (api.Outcome, error) { return n.Client.Fork(ctx, id, fork) })
			})
		},
	}
	flags := command.Flags()
	flags.Uint64Var(&fork.At, "at", 0, "the `seq` of the first event to happen anew")
	flags.StringVar(&message, "message", "", "another `text` for the user message at that seq; at any other seq, a message after its turn")
	flags.StringVar(&result, "result", "", "another `text` for the result of the tool call at that seq")
	flags.StringVar(&fork.Model, "model", "", "another model, by its plugin's `name`")
	flags.StringVar(&fork.Agent, "agent", "", "another agent, by its `name`")
	flags.BoolVar(&fork.LiveTools, "live-tools", false, "really run the calls that the parent's record cannot answer")
	flags.StringVar(&id, "session", "", "the new session's `id`")
	return command
}
