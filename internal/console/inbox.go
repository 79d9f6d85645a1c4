package console

import (
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// inboxRows is how many sessions each part of the inbox shows at once.
const inboxRows = 25

// tray is one page of the sessions that need a person in one way.
type tray struct {
	api.List
	after string
	// turns holds each session's latest turn.
	turns []protocol.Turn
}

type inboxView struct{ approvals, unknown tray }

// load fills both trays.
func (v *inboxView) load(ctx context.Context, c *client.Client) (err error) {
	v.approvals.List, err = c.Page(ctx, api.ListRequest{Status: events.Waiting, After: v.approvals.after, Limit: inboxRows})
	if err != nil {
		return err
	}
	// A child's call is decided through its parent, which waits too.
	v.approvals.Sessions = slices.DeleteFunc(v.approvals.Sessions, func(s protocol.Summary) bool { return s.Parent != "" })
	v.unknown.List, err = c.Page(ctx, api.ListRequest{Unknown: true, After: v.unknown.after, Limit: inboxRows})
	if err != nil {
		return err
	}
	var asking errgroup.Group
	for _, t := range []*tray{&v.approvals, &v.unknown} {
		t.turns = make([]protocol.Turn, len(t.Sessions))
		for i, summary := range t.Sessions {
			asking.Go(func() (err error) {
				if t.turns[i], err = c.Turn(ctx, summary.SessionID, 0); protocol.Is(err, protocol.CodeCorrupt) {
					return nil // one damaged log must not hide the others' calls
				}
				return err
			})
		}
	}
	return asking.Wait()
}

// calls counts the cards.
func (v *inboxView) calls() (n int) {
	for _, turn := range v.approvals.turns {
		n += len(turn.Pending)
	}
	for _, turn := range v.unknown.turns {
		n += len(turn.Unknown)
	}
	return n
}

// partial reports whether there may be more on later pages.
func (v *inboxView) partial() bool { return v.approvals.Next+v.unknown.Next != "" }

func (v *inboxView) link() string {
	return link("inbox", "approvals", v.approvals.after, "unknown", v.unknown.after)
}

func (c *Console) inbox(w http.ResponseWriter, r *http.Request) error {
	v := &inboxView{tray{after: r.FormValue("approvals")}, tray{after: r.FormValue("unknown")}}
	if err := v.load(r.Context(), c.Client); err != nil {
		return err
	}
	return show(w, r, inboxPage(v), nil)
}

func (c *Console) inboxCount(w http.ResponseWriter, r *http.Request) error {
	var v inboxView
	if v.load(r.Context(), c.Client) != nil {
		return nothingNew(w) // the inbox itself will say what is wrong
	}
	return show(w, r, inboxBadge(v.calls(), v.partial()), nil)
}

func (c *Console) judge(w http.ResponseWriter, r *http.Request) error {
	verdict := r.FormValue("verdict")
	if verdict != "approve" && verdict != "deny" {
		return protocol.Errorf(protocol.CodeInvalid, "the verdict must be approve or deny")
	}
	return c.command(w, r, api.Command{Approval: &events.Approval{Approved: verdict == "approve", Reason: typed(r, "reason"), Key: client.NewKey()}})
}

func (c *Console) resolve(w http.ResponseWriter, r *http.Request) error {
	settled, err := client.Settlement(r.FormValue("outcome"), typed(r, "result"))
	if err != nil {
		return err
	}
	settled.Key = client.NewKey()
	return c.command(w, r, api.Command{Settle: settled})
}

// command sends a command about the request's session and call, in the visitor's name.
func (c *Console) command(w http.ResponseWriter, r *http.Request, command api.Command) (err error) {
	command.SessionID, command.Actor = r.PathValue("id"), visitor(r.Context()).Name
	if command.Seq, err = numeric(r, "call"); err != nil {
		return err
	}
	if _, err = c.Client.Do(r.Context(), command); err != nil {
		return err
	}
	return nothingNew(w)
}
