package client

import (
	"cmp"
	"context"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
)

// Fork says where a new session parts from a recorded one, and what differs.
type Fork struct {
	Parent string
	At     uint64
	// Message and Result, if set, replace the user message or tool result there.
	Message, Result *string
	// Agent defaults to the parent's at that point, and Model to the agent's.
	Agent, Model string
	LiveTools    bool
	Actor        string
}

// Fork starts a session from another, under the agent as it is configured now.
func (c *Client) Fork(ctx context.Context, id string, f Fork) (api.Outcome, error) {
	parent, err := c.Events(ctx, f.Parent)
	if err != nil {
		return api.Outcome{}, err
	}
	var name string
	for _, record := range parent {
		if defined, ok := record.Payload.(*events.Agent); ok && (name == "" || record.Seq <= f.At) {
			name = defined.Name
		}
	}
	order := &session.ForkOrder{TraceID: randomHex(), SessionID: f.Parent, Seq: f.At, Seed: randomHex(), LiveTools: f.LiveTools}
	if f.Message != nil {
		order.Message, err = &events.UserMessage{Content: *f.Message, Key: NewKey()}, (&Message{Content: *f.Message}).Check()
	}
	if f.Result != nil {
		order.Result = &events.ToolResult{Content: *f.Result}
	}
	if err == nil {
		order.Agent, err = c.Resolve(ctx, cmp.Or(f.Agent, name))
	}
	if err == nil && f.Model != "" {
		order.Agent.Model, err = c.ResolveModel(ctx, f.Model)
	}
	if err != nil {
		return api.Outcome{}, err
	}
	return c.Do(ctx, api.Command{SessionID: id, Actor: f.Actor, Fork: order})
}
