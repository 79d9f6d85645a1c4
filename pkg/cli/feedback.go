package cli

import (
	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/pkg/events"
)

func (a *app) feedbackCommand() *cobra.Command {
	var rating float64
	feedback := &events.Feedback{Key: client.NewKey()}
	order := api.Command{Feedback: feedback}
	command := &cobra.Command{
		Use: "feedback SESSION", Short: "Rate, comment on or correct a reply", Args: oneSession,
		Long:    "Feedback logs your opinion of an event, by default the session's latest. The model never sees it.",
		Example: `  reel feedback ann --rating -1 --correction "Order 1042 went by DHL."`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("rating") {
				feedback.Rating = &rating
			}
			if err := client.CheckFeedback(feedback); err != nil {
				return err
			}
			order.SessionID, order.Actor = args[0], actor()
			return a.onStored(cmd.Context(), nil, forOperating, func(n *node.Node) error { return a.order(cmd.Context(), n, order) })
		},
	}
	flags := command.Flags()
	flags.Uint64Var(&order.Seq, "seq", 0, "the `seq` of the event that it is about")
	flags.Float64Var(&rating, "rating", 0, "a `number` from -1, bad, to 1, good")
	flags.StringVar(&feedback.Comment, "comment", "", "what was good or bad")
	flags.StringVar(&feedback.Correction, "correction", "", "what the reply should have been")
	return command
}
