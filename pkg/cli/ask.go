package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// canAsk reports whether a person would see a question, and could answer it.
func (a *app) canAsk() bool {
	return !a.json && terminal.Is(a.in) && terminal.Is(a.err)
}

// askAbout puts a waiting turn's calls to the person at the terminal, and follows the turn after each verdict.
// It returns when the turn has ended, or they leave a call for later.
func (a *app) askAbout(ctx context.Context, c *client.Client, turn protocol.Turn) (_ protocol.Turn, err error) {
	for err == nil && turn.Status == events.Waiting && len(turn.Pending) > 0 {
		waiting, call := turn, turn.Pending[0]
		verdict, unanswered := a.askVerdict(ctx, call)
		if errors.Is(unanswered, errInterrupted) {
			return a.cancelTurn(c, turn)
		}
		if verdict == nil {
			break
		}
		turn, _, err = a.follow(ctx, c, waiting.SessionID, func(ctx context.Context) (api.Outcome, error) {
			return a.giveVerdict(ctx, c, waiting, call, verdict)
		})
		if turn.Status == "" {
			turn = waiting
		}
	}
	return turn, err
}

// askVerdict returns nil if the person does not decide.
func (a *app) askVerdict(ctx context.Context, call protocol.PendingCall) (*events.Approval, error) {
	fmt.Fprintln(a.err, render.Paint(a.err, terminal.Yellow, render.Pending(call)))
	for {
		line, err := a.keyboard().Ask(ctx, render.Paint(a.err, terminal.Bold, "Run it? ")+"yes, no [REASON] or later: ")
		word, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word = strings.ToLower(strings.TrimRight(word, ",.:")); {
		case err != nil, word == "l", word == "later":
			return nil, err
		case word == "y", word == "yes":
			if reason == "" {
				return &events.Approval{Approved: true, Key: client.NewKey()}, nil
			}
			fmt.Fprintln(a.err, "A yes runs the call exactly as shown, so it must stand alone. For another call, answer no and say what you want: the model reads that.")
		case word == "n" || word == "no":
			return &events.Approval{Reason: strings.TrimSpace(reason), Key: client.NewKey()}, nil
		default:
			fmt.Fprintln(a.err, "The call still waits. Answer yes, no or later.")
		}
	}
}

// giveVerdict returns the outcome for the person's own turn, which may be queued behind the call's.
func (a *app) giveVerdict(ctx context.Context, c *client.Client, turn protocol.Turn, call protocol.PendingCall, verdict *events.Approval) (api.Outcome, error) {
	now, err := c.Turn(ctx, turn.SessionID, turn.Message)
	if err != nil {
		return api.Outcome{}, err
	}
	if !slices.Contains(now.Pending, call) {
		fmt.Fprintln(a.err, "That call no longer waits: it has expired, or someone else has decided.")
		return api.Outcome{Seq: call.Seq, Turn: now}, nil
	}
	outcome, err := c.Do(ctx, api.Command{SessionID: turn.SessionID, Actor: actor(), Seq: call.Seq, Approval: verdict})
	if err == nil && outcome.Turn.Message != turn.Message {
		outcome.Turn, err = c.Turn(ctx, turn.SessionID, turn.Message)
	}
	return outcome, err
}
