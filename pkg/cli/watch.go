package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// follow runs start and, if that is accepted, shows the turn that it concerns until that ends or waits. Ctrl-C cancels the turn.
func (a *app) follow(ctx context.Context, c *client.Client, id string, start func(context.Context) (api.Outcome, error)) (turn protocol.Turn, started bool, err error) {
	follower, err := c.Follow(id)
	if err != nil {
		return turn, false, err
	}
	defer follower.Close()
	// A reader that leaves early, as head does, must not kill the process in the middle of a call.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	live := render.NewLive(a.out, a.err)
	if a.json {
		live = render.NewLive(io.Discard, a.err)
	}
	showing, stopShowing := context.WithCancel(context.Background())
	defer stopShowing()
	shown := make(chan struct{})

	var outcome api.Outcome
	turn, err = c.Await(ctx, id, func() (_ api.Outcome, err error) {
		// Once the input may be on its way, a signal waits to learn its fate, so that it can cancel the turn.
		sending, stop := context.WithCancel(a.impatient)
		defer stop()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, stop) })()
		if outcome, err = start(sending); err == nil {
			started = true
			go func() {
				defer close(shown)
				show(showing, follower, live, outcome)
			}()
		}
		return outcome, err
	})
	if !started {
		return turn, false, err
	}
	if errors.Is(err, errInterrupted) {
		turn, err = a.cancelTurn(c, turn)
	}
	if turn.Status == events.Running || turn.Status == events.Waiting {
		stopShowing()
	}
	if <-shown; !errors.Is(live.Err, syscall.EPIPE) {
		a.unwritten = live.Err
	}
	return turn, true, err
}

func (a *app) cancelTurn(c *client.Client, turn protocol.Turn) (protocol.Turn, error) {
	if latest, err := c.Turn(a.impatient, turn.SessionID, turn.Message); err == nil {
		turn = latest // a steering message may have joined another's turn by now
	}
	outcome, err := c.Finish(a.impatient, api.Command{SessionID: turn.SessionID, Actor: actor(), Seq: turn.Message, Cancel: &events.Cancel{Key: client.NewKey()}})
	if protocol.Is(err, protocol.CodeConflict) { // it has just ended, or is queued behind someone else's
		outcome.Turn, err = c.Turn(a.impatient, turn.SessionID, turn.Message)
	}
	if err != nil {
		return turn, err
	}
	return outcome.Turn, nil
}

// show passes on the events of the outcome's turn that follow its input, until the turn ends or ctx does.
// A steering message's turn is the one that it joins. A verdict on the turn ahead shows the rest of that one too.
func show(ctx context.Context, follower *client.Follower, live *render.Live, outcome api.Outcome) {
	defer live.End()
	var mine, visible bool
	for update, err := range follower.Updates(ctx) {
		switch {
		case err != nil:
			return
		case update.Event != nil:
			e := &update.Event.Event
			switch e.Type() {
			case events.TypeTurnStart, events.TypeSteer:
				mine = mine || e.Cause == outcome.Turn.Message
				visible = mine || visible && e.Type() == events.TypeSteer
			case events.TypeApproval:
				visible = visible || e.Seq == outcome.Seq
			}
			if visible && e.Seq > outcome.Seq {
				live.Event(e)
			} else {
				live.Recall(e)
			}
			if mine && e.Type() == events.TypeTurnEnd || e.IsTombstone() {
				return
			}
		case !visible:
		case update.Retract != 0:
			live.Retract()
		case update.Delta != nil && update.Delta.Text == "":
			live.Thinking()
		case update.Delta != nil:
			live.Text(update.Delta.Text)
		}
	}
}

// conclude says where a turn stands and what can be done about it, and returns its exit code.
func (a *app) conclude(turn protocol.Turn, named bool, err error) error {
	if a.json {
		if err := a.print(&turn); err != nil {
			return err
		}
	}
	id := turn.SessionID
	for _, call := range turn.Unknown {
		fmt.Fprintf(a.err, "The outcome of call %d is unknown: %s %s\n  Check it, then: reel resolve %s --call %d --outcome succeeded|failed%s\n",
			call.Seq, render.Line(call.Tool, 128), render.Line(call.Arguments, 500), id, call.Seq, a.place)
	}
	switch {
	case err != nil || turn.Status == events.Running:
		fmt.Fprintf(a.err, "Session %s: the turn is not over. It goes on whenever this config runs.\n", id)
		if err != nil {
			return err
		}
	case turn.Status == events.Waiting:
		for _, call := range turn.Pending {
			fmt.Fprintf(a.err, "%s\n  reel approve %s --call %d%s\n  reel deny %[2]s --call %[3]d%[4]s\n", render.Pending(call), id, call.Seq, a.place)
		}
		return exitWaiting
	case turn.Status == events.Completed && a.unwritten != nil:
		return fmt.Errorf("the turn is completed, but its reply cannot be written (reel show %s has it): %w", id, a.unwritten)
	case turn.Status == events.Completed:
		if named && !a.json {
			fmt.Fprintln(a.err, render.Paint(a.err, terminal.Faint, "(session "+id+")"))
		}
		return nil
	case turn.Status == events.Cancelled:
		fmt.Fprintf(a.err, "Session %s: the turn was cancelled.\n", id)
	case turn.Status == events.Erased:
		fmt.Fprintf(a.err, "Session %s was erased, which ended the turn.\n", id)
	default:
		a.complain("session " + id + ": " + turn.Error)
	}
	return exitFailed
}
