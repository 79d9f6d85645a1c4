package client

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/protocol"
)

// askRecorder waits for as long as a recorder answers "unavailable", which means that it is rebuilding.
func (c *Client) askRecorder[R bus.Reply](ctx context.Context, subject string, request any) (R, error) {
	for {
		attempt, cancel := context.WithTimeout(ctx, patience)
		reply, err := c.Bus.Insist[R](attempt, subject, request)
		cancel()
		if ctx.Err() == nil && protocol.Is(err, protocol.CodeUnavailable) {
			continue
		}
		if err != nil && reply.Refusal() == nil {
			err = fmt.Errorf("no recorder answered: %w", err)
		}
		return reply, err
	}
}

type page interface {
	bus.Reply
	Following() string
}

// pages yields a recorder's answers to a request, as of now or later. at is the part of the request that pages.
func (c *Client) pages[P page](ctx context.Context, subject string, request any, at *api.ListRequest) iter.Seq2[P, error] {
	return func(yield func(P, error) bool) {
		var reply P
		var err error
		for at.Through, err = c.Log.End(ctx); ; at.After = reply.Following() {
			if err == nil {
				reply, err = c.askRecorder[P](ctx, subject, request)
			}
			if !yield(reply, err) || err != nil || reply.Following() == "" {
				return
			}
		}
	}
}

// Page returns one page of the session list, as of now or later. Only the last can be empty.
func (c *Client) Page(ctx context.Context, request api.ListRequest) (list api.List, err error) {
	for list, err = range c.pages[api.List](ctx, api.ListSessions, &request, &request) {
		if len(list.Sessions) > 0 {
			break
		}
	}
	return list, err
}

// Sessions yields every session that passes the filter, newest first.
func (c *Client) Sessions(ctx context.Context, filter protocol.Filter) iter.Seq2[protocol.Summary, error] {
	return c.first(ctx, filter, 0)
}

// List returns the first sessions that Sessions yields, or with a limit of 0 all.
func (c *Client) List(ctx context.Context, filter protocol.Filter, limit int) (found []protocol.Summary, _ error) {
	for summary, err := range c.first(ctx, filter, limit) {
		if err != nil {
			return nil, err
		}
		found = append(found, summary)
	}
	return found, nil
}

// first yields up to limit sessions, or with 0 all, and asks the recorder for no more than that.
func (c *Client) first(ctx context.Context, filter protocol.Filter, limit int) iter.Seq2[protocol.Summary, error] {
	return func(yield func(protocol.Summary, error) bool) {
		request, count := api.ListRequest{Filter: filter, Limit: limit}, 0
		for list, err := range c.pages[api.List](ctx, api.ListSessions, &request, &request) {
			if err != nil {
				yield(protocol.Summary{}, err)
				return
			}
			for _, summary := range list.Sessions {
				if count++; !yield(summary, nil) || count == limit {
					return
				}
			}
			request.Limit = max(limit-count, 0)
		}
	}
}

// Usage sums what the sessions that pass a filter have used. Days are those of the local time zone.
func (c *Client) Usage(ctx context.Context, filter protocol.Filter, by []protocol.Dimension) (protocol.UsageReport, error) {
	report, rows := protocol.UsageReport{By: by}, api.UsageRows{}
	request := api.UsageRequest{Filter: filter, By: by, Zone: api.ZoneOf(time.Now())}
	for page, err := range c.pages[api.Usage](ctx, api.SumUsage, &request, &request.ListRequest) {
		if err != nil {
			return report, err
		}
		report.Total.Add(page.Total)
		for _, row := range page.Rows {
			rows.Add(row)
		}
	}
	report.Rows = slices.SortedFunc(maps.Values(rows), func(a, b protocol.UsageRow) (order int) {
		for _, d := range by {
			order = cmp.Or(order, cmp.Compare(a.Group[d], b.Group[d]))
		}
		return order
	})
	return report, nil
}

// Failures clusters what has failed in the sessions that pass a filter, the commonest cause first. A limit of 0 is none.
func (c *Client) Failures(ctx context.Context, filter protocol.Filter, limit int) ([]protocol.Cluster, error) {
	clusters, _, err := c.failures(ctx, filter, nil)
	if limit > 0 && limit < len(clusters) {
		clusters = clusters[:limit]
	}
	return clusters, err
}

// FailuresByDay returns all that Failures does, and how many fell on each day of the local time zone.
func (c *Client) FailuresByDay(ctx context.Context, filter protocol.Filter) ([]protocol.Cluster, api.FailureDays, error) {
	return c.failures(ctx, filter, api.ZoneOf(time.Now()))
}

func (c *Client) failures(ctx context.Context, filter protocol.Filter, zone api.Zone) ([]protocol.Cluster, api.FailureDays, error) {
	clusters, days := api.Clusters{}, api.FailureDays{}
	request := api.FailuresRequest{Filter: filter, Zone: zone}
	for page, err := range c.pages[api.Failures](ctx, api.ListFailures, &request, &request.ListRequest) {
		if err != nil {
			return nil, nil, err
		}
		for day, kinds := range page.Days {
			for kind, n := range kinds {
				days.Add(day, kind, n)
			}
		}
		for _, cluster := range page.Clusters {
			clusters.Add(cluster)
		}
	}
	sorted := slices.SortedFunc(maps.Values(clusters), func(a, b protocol.Cluster) int {
		return cmp.Or(b.Count-a.Count, b.LastAt.Compare(a.LastAt), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Pattern, b.Pattern))
	})
	return sorted, days, nil
}
