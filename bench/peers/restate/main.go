// Command restate serves the agent as a Restate workflow, at the address that is its argument.
package main

import (
	"context"
	"log"
	"log/slog"
	"os"

	restate "github.com/restatedev/sdk-go"
	"github.com/restatedev/sdk-go/server"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/bench/peers/loop"
)

func run(ctx restate.WorkflowContext, prompt string) (string, error) {
	return loop.Run(prompt, func(name string, step loop.Step) (chat.Message, error) {
		return restate.Run(ctx, func(ctx restate.RunContext) (chat.Message, error) { return step(ctx) }, restate.WithName(name))
	})
}

func main() {
	workflow := restate.NewWorkflow("agent").Handler("run", restate.NewWorkflowHandler(run))
	warnings := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})
	log.Fatal(server.NewRestate().WithLogger(warnings, true).Bind(workflow).Start(context.Background(), os.Args[1]))
}
