package console

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/pkg/protocol"
)

// named is a session that a search gave the id of, with the seq that it asked for, or 0.
type named struct {
	protocol.Summary
	seq uint64
}

// lookUp returns the session whose id, or whose completion's id, is a filter's text, if it passes the rest of the filter.
func (c *Console) lookUp(ctx context.Context, filter protocol.Filter) (*named, error) {
	text, at, _ := strings.Cut(filter.Text, ":")
	seq, err := strconv.ParseUint(cmp.Or(at, "0"), 10, 64)
	filter.Text = ""
	for _, id := range slices.Compact([]string{text, strings.TrimPrefix(text, completions.IDPrefix)}) {
		if err != nil || client.CheckID(id) != nil {
			continue
		}
		list, err := c.Client.Page(ctx, api.ListRequest{Filter: filter, Only: []string{id}})
		if err != nil {
			return nil, err
		}
		if len(list.Sessions) > 0 {
			return &named{list.Sessions[0], seq}, nil
		}
	}
	return nil, nil
}

// exists reports whether the session has the event.
func (n *named) exists() bool { return n.seq <= n.Events }
