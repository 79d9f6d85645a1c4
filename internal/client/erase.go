package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// erasuresAtOnce is low because the server takes no commit while it overwrites a message.
const erasuresAtOnce = 2

// PlanErasure returns the sessions that a request covers, each child and fork before the session that it comes from.
func (c *Client) PlanErasure(ctx context.Context, request protocol.EraseRequest) ([]protocol.Summary, error) {
	switch {
	case (request.SessionID == "") == (request.User == ""):
		return nil, protocol.Errorf(protocol.CodeInvalid, "name either a session or a user to erase")
	case request.User != "":
		if err := c.checkUsersKnown(ctx); err != nil {
			return nil, err
		}
		roots, err := c.find(ctx, api.ListRequest{User: request.User})
		if err != nil {
			return nil, err
		}
		return c.withOffspring(ctx, roots)
	}
	if err := CheckID(request.SessionID); err != nil {
		return nil, err
	}
	roots, err := c.find(ctx, api.ListRequest{Only: []string{request.SessionID}})
	if err == nil && len(roots) == 0 {
		err = session.NotFound(request.SessionID)
	}
	if err != nil {
		return nil, err
	}
	return c.withOffspring(ctx, roots)
}

// checkUsersKnown refuses to go by user while some session could be anyone's.
func (c *Client) checkUsersKnown(ctx context.Context) error {
	unread, err := c.find(ctx, api.ListRequest{Unread: true})
	if err != nil || len(unread) == 0 {
		return err
	}
	return protocol.Errorf(protocol.CodeConflict, "nothing was erased: the recorder cannot tell whose some sessions are (%d in all), since %s. "+
		"Erase those by their ids, or restore them and delete the recorder's directory", len(unread), unread[0].Damage)
}

// find lists sessions. Unlike other queries, it gives up on a recorder that stays behind the log.
func (c *Client) find(ctx context.Context, request api.ListRequest) (found []protocol.Summary, _ error) {
	limited, cancel := context.WithTimeout(ctx, c.erasureWait())
	defer cancel()
	for list, err := range c.pages[api.List](limited, api.ListSessions, &request, &request) {
		if err != nil && limited.Err() != nil && ctx.Err() == nil {
			err = protocol.Errorf(protocol.CodeUnavailable, "no recorder has listed the sessions after %v: repeat the erasure once one has caught up with the log", c.erasureWait())
		}
		if err != nil {
			return nil, err
		}
		found = append(found, list.Sessions...)
	}
	return found, nil
}

func (c *Client) withOffspring(ctx context.Context, roots []protocol.Summary) (family []protocol.Summary, _ error) {
	seen := map[string]bool{}
	var visit func([]protocol.Summary) error
	visit = func(sessions []protocol.Summary) error {
		for _, s := range sessions {
			if seen[s.SessionID] {
				continue
			}
			seen[s.SessionID] = true
			for _, filter := range []protocol.Filter{{Parent: s.SessionID}, {ForkOf: s.SessionID}} {
				offspring, err := c.find(ctx, api.ListRequest{Filter: filter})
				if err == nil {
					err = visit(offspring)
				}
				if err != nil {
					return err
				}
			}
			family = append(family, s)
		}
		return nil
	}
	err := visit(roots)
	return family, err
}

// Outline returns what erasing a plan's sessions comes to.
func Outline(plan []protocol.Summary) (erasure protocol.Erasure) {
	listed := map[string]bool{"": true}
	for _, s := range plan {
		erasure.Sessions, listed[s.SessionID] = append(erasure.Sessions, s.SessionID), true
		if s.Purged {
			erasure.Purged = append(erasure.Purged, s.SessionID)
		}
	}
	for _, s := range plan {
		for _, source := range []string{s.Parent, s.ForkOf} {
			if !listed[source] {
				erasure.Kept, listed[source] = append(erasure.Kept, source), true
			}
		}
	}
	return erasure
}

// Erase erases a plan's sessions, and any child or fork that they have had since. It also finishes every erasure that was cut
// short, whose sessions no plan can find any more. It returns once no live recorder, memory or observer that erases holds anything of them.
// waiting is told of each of those that keeps it waiting, and after ErasureWait it fails.
func (c *Client) Erase(ctx context.Context, plan []protocol.Summary, actor string, waiting func(holder string)) (protocol.Erasure, error) {
	roster, err := presence.Watch(c.Bus, nil)
	if err != nil {
		return protocol.Erasure{}, err
	}
	defer roster.Close()
	allHeard := time.Now().Add(2 * presence.ServiceBeat)
	for round := plan; len(round) > 0; plan = append(round, plan...) {
		if err := c.eraseAll(ctx, Outline(round).Sessions, actor); err != nil {
			return protocol.Erasure{}, err
		}
		slow := time.AfterFunc(SlowErasure, func() { waiting("a recorder") })
		round, err = c.latecomers(ctx, round)
		if slow.Stop(); err != nil {
			return protocol.Erasure{}, fmt.Errorf("the log is erased, but a recorder may still have a copy: %w", err)
		}
	}
	unfinished := c.finishErasures(ctx, actor)
	bus.Sleep(ctx, time.Until(allHeard))
	if err = c.awaitClean(ctx, roster, waiting); err == nil && unfinished != nil {
		err = fmt.Errorf("this erasure is done, but an earlier one is not: %w", unfinished)
	}
	erasure := Outline(plan)
	erasure.Erased = err == nil
	return erasure, err
}

// latecomers returns the children and forks that sessions had between their plan and their tombstones.
func (c *Client) latecomers(ctx context.Context, erased []protocol.Summary) ([]protocol.Summary, error) {
	gone := make([]protocol.Summary, len(erased))
	for i, s := range erased {
		gone[i] = protocol.Summary{SessionID: s.SessionID, Status: events.Erased}
	}
	family, err := c.withOffspring(ctx, gone)
	return slices.DeleteFunc(family, func(s protocol.Summary) bool { return s.Status == events.Erased }), err
}

// eraseAll names every session in its first command, so that a crash after that cannot leave some of them out.
func (c *Client) eraseAll(ctx context.Context, ids []string, actor string) error {
	erase := func(id string, with []string) error {
		_, err := c.complete(ctx, api.Command{SessionID: id, Actor: actor, Erase: &api.EraseOrder{With: with}})
		switch {
		case err == nil || protocol.Is(err, protocol.CodeInvalid):
			return err
		case protocol.Is(err, protocol.CodeConflict): // only a kernel that has noted the job says that
			return fmt.Errorf("session %s is not yet erased, and kernels will keep trying: %w", id, err)
		}
		return fmt.Errorf("session %s is not erased, so repeat the erasure: %w", id, err)
	}
	if len(ids) == 0 {
		return nil
	}
	if err := erase(ids[0], ids[1:]); err != nil {
		return err
	}
	var erasures errgroup.Group
	erasures.SetLimit(erasuresAtOnce)
	for _, id := range ids[1:] {
		erasures.Go(func() error { return erase(id, nil) })
	}
	return erasures.Wait()
}

func (c *Client) finishErasures(ctx context.Context, actor string) error {
	jobs, err := c.Log.Jobs(ctx, sessionlog.EverySession)
	if err != nil {
		return err
	}
	var ids []string
	for _, job := range jobs {
		if job.ErasedBy != "" {
			ids = append(ids, job.SessionID)
		}
	}
	slices.Sort(ids)
	return c.eraseAll(ctx, slices.Compact(ids), actor)
}
