package client

import (
	"context"
	"iter"
	"net/url"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Filter picks sessions. Its zero value picks all. Unknown takes the place of Status.
type Filter = protocol.Filter

func queryOf(f Filter) url.Values {
	query := url.Values{
		"agent": {f.Agent}, "user": {f.User}, "tool": {f.Tool}, "model": {f.Model}, "status": {string(f.Status)}, "text": {f.Text},
		"prefix": {f.Prefix}, "parent": {f.Parent}, "fork_of": {f.ForkOf},
	}
	if f.Unknown {
		query.Set("status", "unknown")
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.Format(time.RFC3339Nano))
	}
	return query
}

func commas[T ~string](names []T) string {
	var list strings.Builder
	for _, name := range names {
		list.WriteString("," + string(name))
	}
	return strings.TrimPrefix(list.String(), ",")
}

// Sessions yields the sessions that pass a filter, newest first. It fetches pages as they are needed.
func (c *Client) Sessions(ctx context.Context, filter Filter) iter.Seq2[protocol.Summary, error] {
	return func(yield func(protocol.Summary, error) bool) {
		for query := queryOf(filter); ; {
			page, err := c.fetch[protocol.SessionList](ctx, get("/sessions", query))
			if err != nil {
				yield(protocol.Summary{}, err)
				return
			}
			for _, summary := range page.Sessions {
				if !yield(summary, nil) {
					return
				}
			}
			if query.Set("after", page.Next); page.Next == "" {
				return
			}
		}
	}
}

// Usage sums what the sessions that pass a filter have used.
func (c *Client) Usage(ctx context.Context, filter Filter, by ...protocol.Dimension) (protocol.UsageReport, error) {
	query := queryOf(filter)
	query.Set("by", commas(by))
	return c.fetch[protocol.UsageReport](ctx, get("/usage", query))
}

// Failures groups what has failed in the sessions that pass a filter, the commonest cause first.
func (c *Client) Failures(ctx context.Context, filter Filter) ([]protocol.Cluster, error) {
	list, err := c.fetch[protocol.FailureList](ctx, get("/failures", queryOf(filter)))
	return list.Failures, err
}

// Workers lists the services and workers that are alive.
func (c *Client) Workers(ctx context.Context) ([]protocol.Member, error) {
	list, err := c.fetch[protocol.MemberList](ctx, get("/workers", nil))
	return list.Workers, err
}

// Agents lists the agents that messages may name.
func (c *Client) Agents(ctx context.Context) ([]protocol.Model, error) {
	list, err := c.fetch[protocol.ModelList](ctx, get("/models", nil))
	return list.Data, err
}

// Erase removes a session or a user's sessions for good, with their children and forks, and returns once that is done.
func (c *Client) Erase(ctx context.Context, r protocol.EraseRequest) (protocol.Erasure, error) {
	return c.fetch[protocol.Erasure](ctx, post("/erase", r))
}

// Tail yields the events of the sessions that pass a filter as they happen, or from its Since: all, or those of some types.
// After a lost connection it misses none, but may repeat the last few.
func (c *Client) Tail(ctx context.Context, filter Filter, types ...events.Type) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		query := queryOf(filter)
		query.Set("type", commas(types))
		for message, err := range c.listen(ctx, get("/tail", query)) {
			var event events.Event
			if err == nil && message.data == nil {
				continue
			} else if err == nil {
				event, err = events.Decode(message.data)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}
