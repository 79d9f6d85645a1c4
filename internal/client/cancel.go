package client

import (
	"context"

	"github.com/reel/reel/internal/api"
)

// Finish is Do, but after a cancel it also waits until the turn has ended, which its child sessions must do first.
func (c *Client) Finish(ctx context.Context, command api.Command) (api.Outcome, error) {
	outcome, err := c.Do(ctx, command)
	if err != nil || !outcome.Ending {
		return outcome, err
	}
	turn, err := c.Await(ctx, command.SessionID, func() (api.Outcome, error) {
		return c.Do(ctx, api.Command{SessionID: command.SessionID, Seq: outcome.Turn.Message})
	})
	if err == nil {
		outcome.Turn = turn
	}
	return outcome, err
}
