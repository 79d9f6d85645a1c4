package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/pkg/events"
)

func (a *app) runCommand() *cobra.Command {
	var id string
	var message client.Message
	command := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Run one turn, or chat",
		Long: `Run sends a message to an agent and streams the reply. Without a prompt it reads
standard input, or on a terminal starts a chat. Ctrl-C cancels the turn.

It exits with 1 if the turn fails or is cancelled, and with 3 if it waits for a person.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if !cmd.Flags().Changed("session") {
				id = client.NewSessionID()
			} else if err := client.CheckID(id); err != nil {
				return err
			}
			cfg, err := a.loadConfig()
			if err == nil && message.Agent != "" {
				_, err = agent.Pick(cfg, message.Agent)
			}
			chat := len(args) == 0 && !a.json && term.IsTerminal(int(a.in.Fd()))
			if message.Content, message.Actor = strings.Join(args, " "), actor(); err == nil && len(args) == 0 && !chat {
				message.Content, err = interruptible(ctx, a.readPrompt)
			}
			if err == nil && !chat {
				err = message.Check()
			}
			if err != nil {
				return err
			}
			return a.asGuest(ctx, cfg, forTurns, func(n *node.Node) error {
				if chat {
					return a.chat(ctx, n.Client, id, message)
				}
				return a.send(ctx, n.Client, id, message, true)
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&message.Agent, "agent", "", "the agent's `name` (the session's own, or \"default\")")
	flags.StringVar(&id, "session", "", "the `id` of a session to continue or create")
	flags.StringVar(&message.User, "user", "", "the `user` that a new session belongs to")
	flags.StringToStringVar(&message.Labels, "label", nil, "a `name=value` to label a new session with")
	return command
}

func (a *app) readPrompt() (string, error) {
	text := transform.NewReader(a.in, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, events.MaxValue+3)) // past the limit, even without its line ending
	return strings.TrimSuffix(strings.TrimSuffix(string(data), "\n"), "\r"), err
}

func (a *app) send(ctx context.Context, c *client.Client, id string, message client.Message, named bool) error {
	span := traceRun(ctx, id)
	defer span.End()
	return a.watch(ctx, c, id, named, func(ctx context.Context) (api.Outcome, error) {
		return c.Send(trace.ContextWithSpan(ctx, span), id, message)
	})
}

func (a *app) chat(ctx context.Context, c *client.Client, id string, message client.Message) error {
	fmt.Fprintf(a.err, "Session %s. Ctrl-D ends the chat.\n", id)
	lines := bufio.NewReader(a.in)
	for ctx.Err() == nil {
		fmt.Fprint(a.err, "\n> ")
		line, err := interruptible(ctx, func() (string, error) { return lines.ReadString('\n') })
		if err != nil {
			fmt.Fprintln(a.err)
			break
		}
		if message.Content = strings.TrimSpace(line); message.Content == "" {
			continue
		}
		if err := a.send(ctx, c, id, message, false); err != nil && !errors.Is(err, exitFailed) {
			return err
		}
	}
	return nil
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
