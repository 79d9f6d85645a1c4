package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func (a *app) runCommand() *cobra.Command {
	var id string
	var images []string
	var message client.Message
	command := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Run one turn, or chat",
		Long: `Run sends a message to an agent and streams the reply. Without a prompt it reads
standard input, or on a terminal starts a chat. Ctrl-C cancels the turn.
On a terminal it renders Markdown, and asks you about each call that needs approval.

It exits with 1 if the turn fails or is cancelled, and with 3 if it waits for a person.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if !cmd.Flags().Changed("session") {
				id = client.NewSessionID()
			} else if err := client.CheckID(id); err != nil {
				return err
			}
			err := client.CheckMode(message.Mode)
			if err == nil {
				message.Images, err = readImages(images)
			}
			if err != nil {
				return err
			}
			cfg, err := a.loadConfig()
			if err == nil && message.Agent != "" {
				_, err = agent.Pick(cfg, message.Agent)
			}
			typed := terminal.Is(a.in)
			chatting := len(args) == 0 && !a.json && typed && len(images) == 0
			if message.Content, message.Actor = strings.Join(args, " "), actor(); err == nil && len(args) == 0 && !chatting && (!typed || len(images) == 0) {
				message.Content, err = interruptible(ctx, a.readPrompt)
			}
			if err == nil && !chatting {
				err = message.Check()
			}
			if err != nil {
				return err
			}
			return a.asGuest(ctx, cfg, forTurns, func(n *node.Node) error {
				if chatting {
					return (&chat{app: a, client: n.Client, id: id, message: message}).run(ctx)
				}
				if len(args) > 0 && !typed {
					defer a.tellUnread() // by then, a slow writer has had its time
				}
				return a.send(ctx, n.Client, id, message, true)
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&message.Agent, "agent", "", "the agent's `name` (the session's own, or \"default\")")
	flags.StringVar(&id, "session", "", "the `id` of a session to continue or create")
	flags.StringVar(&message.User, "user", "", "the `user` that a new session belongs to")
	flags.Var((*labelsFlag)(&message.Labels), "label", "a `name=value` to label a new session with; repeat it for more")
	flags.StringVar((*string)(&message.Mode), "mode", "", "the `mode` if a turn is in progress: queue (the default), steer, interrupt or reject")
	flags.StringArrayVar(&images, "image", nil, "a PNG, JPEG, GIF or WebP `file` to send with the message")
	return command
}

func readImages(paths []string) (images []events.Image, err error) {
	for _, path := range paths {
		data, err := readStart(path, events.MaxValue+1)
		image, ok := plugin.ImageOf(data)
		switch images = append(images, image); {
		case err != nil:
			return nil, usageError("--image: %v", err)
		case !ok:
			return nil, usageError("--image: %s is not a PNG, JPEG, GIF or WebP", path)
		case events.ContentSize("", images) > events.MaxValue:
			return nil, usageError("--image: with %s, the message is %v", path, events.ErrTooLarge)
		}
	}
	return images, nil
}

func readStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

func (a *app) readPrompt() (string, error) {
	text := transform.NewReader(a.in, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, events.MaxValue+3)) // past the limit, even without its line ending
	return strings.TrimSuffix(strings.TrimSuffix(string(data), "\n"), "\r"), err
}

// tellUnread points out input that a prompt has displaced. To read it could block, or take it from a script's loop.
func (a *app) tellUnread() {
	if hasUnread(a.in) {
		fmt.Fprintln(a.err, "Standard input was not sent, since there is a prompt. To send both, pipe them in together and give no prompt.")
	}
}

func (a *app) send(ctx context.Context, c *client.Client, id string, message client.Message, named bool) error {
	span := traceRun(ctx, id)
	defer span.End()
	turn, started, err := a.follow(ctx, c, id, func(ctx context.Context) (api.Outcome, error) {
		return c.Send(trace.ContextWithSpan(ctx, span), id, message)
	})
	if !started {
		return a.refusal(turn, err)
	}
	if err == nil && turn.Status == events.Waiting {
		if current, err := c.Turn(ctx, id, 0); err == nil && current.Message != turn.Message {
			fmt.Fprintln(a.err, "The message is queued, since the turn ahead of it waits for a person.")
		}
	}
	if err == nil && a.canAsk() {
		turn, err = a.askAbout(ctx, c, turn)
	}
	return a.conclude(turn, named, err)
}

// interruptible returns when a blocking read does, or when ctx ends.
func interruptible(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		text, err = read()
	}()
	select {
	case <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
