// Package scenario holds a config and a scripted conversation for each built-in strategy and hook,
// so that every test of "all of them" goes through the same list.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/plugins"
)

// User is who starts a scenario's session.
const User = "ann"

// Labels are those of a scenario's session.
var Labels = map[string]string{"language": "Welsh"}

// Scenario is a conversation with an agent.
type Scenario struct {
	// Name starts with that of the plugin that it shows.
	Name string
	// Config goes over base.
	Config string
	// Say is the user's messages.
	Say []string
	// The last turn completes with Reply, or fails with an error that holds Error.
	Reply, Error string
	// Seen is text that the last request shows the model, and Unseen is text that it does not.
	Seen, Unseen []string
	// Logged is text in the logged decisions of strategies and hooks.
	Logged string
}

// Start runs the scenario's config in a node, which stops with the test.
func (s *Scenario) Start(t testing.TB, nats broker.Options, services ...string) *node.Node {
	t.Helper()
	var paths []string
	for i, text := range []string{base, s.Config} {
		if strings.Contains(text, "$EMBEDDINGS") {
			text = strings.ReplaceAll(text, "$EMBEDDINGS", serveEmbeddings(t))
		}
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprintf("%d.yaml", i)))
		must(t, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return StartNode(t, paths, nats, services...)
}

// StartNode runs config files in a node, which stops with the test.
func StartNode(t testing.TB, paths []string, nats broker.Options, services ...string) *node.Node {
	t.Helper()
	factories, err := registry.New(append(plugins.BuiltIn(), cramped())...)
	must(t, err)
	cfg, err := config.Load(paths, factories)
	must(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), natstest.Patience)
	defer cancel()
	n, err := node.Start(ctx, node.Options{
		Broker: nats, Factories: factories, Config: cfg, Services: services, Logger: slog.New(slog.DiscardHandler), Secrets: &secret.Set{},
	})
	must(t, err)
	t.Cleanup(func() { n.Stop(context.Background()) })
	return n
}

// Check returns how the last turn and the log differ from what the scenario expects, or nil.
func (s *Scenario) Check(last protocol.Turn, records []events.Record) error {
	var problems []error
	if s.Error == "" && (last.Status != events.Completed || last.Reply != s.Reply) || s.Error != "" && (last.Status != events.Failed || !strings.Contains(last.Error, s.Error)) {
		problems = append(problems, fmt.Errorf("want the reply %q or the error %q, got %+v", s.Reply, s.Error, last))
	}
	var state session.State
	var log strings.Builder
	var seen string
	for i := range records {
		if err := state.Apply(&records[i].Event); err != nil {
			return err
		}
		if request, ok := records[i].Payload.(*events.ModelRequest); ok && request.Question == nil {
			seen = describe(state.Context())
		}
		if records[i].Type() == events.TypeHookDecision || records[i].Type() == events.TypeStrategyStep {
			log.Write(records[i].Line)
		}
	}
	expect := func(want bool, where, text string, parts ...string) {
		for _, part := range parts {
			if strings.Contains(text, part) != want {
				problems = append(problems, fmt.Errorf("%q in %s: want %t:\n%s", part, where, want, text))
			}
		}
	}
	expect(true, "the last request", seen, s.Seen...)
	expect(false, "the last request", seen, s.Unseen...)
	expect(true, "the logged decisions", log.String(), s.Logged)
	return errors.Join(problems...)
}

func describe(context events.Context) string {
	lines := []string{"system: " + context.System}
	for _, tool := range context.Tools {
		lines = append(lines, "offered: "+tool.Name)
	}
	for _, m := range context.Messages {
		lines = append(lines, string(m.Role)+": "+m.Content)
	}
	return strings.Join(lines, "\n")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
