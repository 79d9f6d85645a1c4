package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
)

const chatHelp = `Enter sends. Alt-Enter, or \ and then Enter, starts a new line. Up and Down bring back earlier messages.
Ctrl-C stops a turn, or clears what you have typed. Ctrl-D ends the chat.
  /new    start a new session
  /exit   end the chat`

// chatCommand matches what is meant as a command, which a path such as /etc/hosts is not.
var chatCommand = regexp.MustCompile(`^/[\pL?-]*(\s|$)`)

// chat is a conversation at a terminal.
type chat struct {
	*app
	client *client.Client
	id     string
	// message has all but the text.
	message client.Message
	// history is kept nowhere but in the session's log.
	history []string
}

func (c *chat) run(ctx context.Context) error {
	defer c.keyboard().Mute()()
	c.say("Session %s. /help lists the keys, and Ctrl-D ends the chat.", c.id)
	err := c.resume(ctx)
	for err == nil || errors.Is(err, exitFailed) { // a turn that failed has said so
		fmt.Fprintln(c.err)
		typed, readErr := c.keyboard().Read(ctx, render.Paint(c.err, terminal.Bold.And(terminal.Blue), "> "), c.history)
		switch text := strings.TrimSpace(typed); {
		case errors.Is(readErr, io.EOF), errors.Is(readErr, errInterrupted), ctx.Err() != nil, text == "/exit", text == "/quit":
			return nil
		case readErr != nil:
			return readErr
		case text == "":
		case text == "/help":
			c.say("%s", chatHelp)
		case text == "/new":
			c.id = client.NewSessionID()
			c.say("Session %s.", c.id)
		case chatCommand.MatchString(typed):
			c.history = append(c.history, text)
			c.say("That was not sent. The commands are /new, /help and /exit. To send it as a message, put a space before it.")
		default:
			err = c.turn(ctx, text)
		}
	}
	return err
}

func (c *chat) say(format string, args ...any) {
	fmt.Fprintln(c.err, render.Paint(c.err, terminal.Faint, fmt.Sprintf(format, args...)))
}

// resume picks up a session that exists: its messages become the history, and a call that waits is asked about.
func (c *chat) resume(ctx context.Context) error {
	log, err := c.client.Stored(ctx, c.id)
	if err != nil || len(log) == 0 {
		return err
	}
	for i := range log {
		if m, ok := log[i].Payload.(*events.UserMessage); ok && m.Content != "" {
			c.history = append(c.history, m.Content)
		}
	}
	turn, err := c.client.Turn(ctx, c.id, 0)
	if err != nil {
		return err
	}
	c.say("It has %s. The last turn is %s. %s", render.Count(len(c.history), "message"), turn.Status, render.Line(turn.Reply, 200))
	if turn.Status != events.Waiting || !c.canAsk() {
		return nil
	}
	ctx, release := c.catchInterrupt(ctx)
	defer release()
	turn, err = c.askAbout(ctx, c.client, turn)
	return c.conclude(turn, false, err)
}

func (c *chat) turn(ctx context.Context, text string) error {
	c.history, c.message.Content = append(c.history, text), text
	ctx, release := c.catchInterrupt(ctx)
	defer release()
	err := c.send(ctx, c.client, c.id, c.message, false)
	// A refusal, as of a plugin that is down, need not end the chat: Up brings the message back.
	if _, said := errors.AsType[exit](err); err != nil && !said && ctx.Err() == nil {
		c.complain(err.Error())
		return nil
	}
	return err
}

// catchInterrupt returns a context that the next Ctrl-C ends, in place of the command's.
func (a *app) catchInterrupt(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	a.interrupt.Store(&cancel)
	return ctx, func() {
		a.interrupt.Store(nil)
		cancel(nil)
	}
}

// keyboard returns the terminal's one reader.
func (a *app) keyboard() *terminal.Editor {
	if a.editor == nil {
		a.editor = terminal.NewEditor(a.in, a.err)
	}
	return a.editor
}
