package client

import (
	"context"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

// Archive moves a session to an archive, and returns once it has left the stream or is known to stay.
func (c *Client) Archive(ctx context.Context, id string, order api.ArchiveOrder) (protocol.Archived, error) {
	outcome, err := c.complete(ctx, api.Command{SessionID: id, Archive: &order})
	if err != nil || outcome.Archived == nil {
		return protocol.Archived{SessionID: id}, err
	}
	return *outcome.Archived, nil
}

// complete is Do for a command whose job may take a long time.
func (c *Client) complete(ctx context.Context, command api.Command) (api.Outcome, error) {
	for {
		if outcome, err := c.Do(ctx, command); err != nil || !outcome.Pending {
			return outcome, err
		}
	}
}
