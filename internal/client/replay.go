package client

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/protocol"
)

// Replay has one of the fleet's replayers replay some sessions. If that one dies, another gets the request.
func (c *Client) Replay(ctx context.Context, request api.ReplayRequest) ([][]*protocol.Divergence, error) {
	if data, _ := json.Marshal(&request); len(data) > c.Bus.MaxMessage() {
		return nil, protocol.Errorf(protocol.CodeTooLarge, "the candidates are too large to send to a replayer")
	}
	// A share takes as long as its sessions are, so each silence doubles the wait.
	for wait, deadline := 5*time.Second, time.Now().Add(patience); ; {
		var reply api.Replayed
		err := c.Bus.Request(ctx, api.Replay, &request, &reply, wait)
		switch {
		case err == nil && reply.Error == nil:
			return reply.Divergences, nil
		case err == nil && reply.Error.Code != protocol.CodeUnavailable:
			return nil, reply.Error
		case err == nil:
			err = reply.Error
		case errors.Is(err, nats.ErrTimeout) && wait < 5*time.Minute:
			wait, deadline = 2*wait, time.Now().Add(patience)
		}
		if time.Now().After(deadline) || !bus.Sleep(ctx, 100*time.Millisecond) {
			return nil, fmt.Errorf("no replayer took the request (reel serve replayer starts one): %w", err)
		}
	}
}
