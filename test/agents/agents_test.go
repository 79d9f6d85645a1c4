// Package agents runs the built-in strategies and hooks, and the examples, through real services, and replays them.
package agents

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/plugins"
	"github.com/reel/reel/test/agents/scenario"
	"github.com/reel/reel/test/invariant"
)

const id = "s"

func TestMain(m *testing.M) { natstest.Main(m) }

// server starts one that does not sync, which keeps long sessions quick.
func server(t testing.TB) broker.Options {
	return broker.Options{URL: nats.DefaultURL, Auth: natstest.Start(t).Options(), DataDir: t.TempDir()}
}

// do runs a command, and waits until its turn has ended or waits.
func do(t testing.TB, n *node.Node, command func(context.Context) (api.Outcome, error)) protocol.Turn {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), natstest.Patience)
	defer cancel()
	turn, err := n.Client.Await(ctx, id, func() (api.Outcome, error) { return command(ctx) })
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

func ask(t testing.TB, n *node.Node, text string) protocol.Turn {
	t.Helper()
	return do(t, n, func(ctx context.Context) (api.Outcome, error) {
		return n.Client.Send(ctx, id, client.Message{Content: text, User: scenario.User, Labels: scenario.Labels})
	})
}

// replayed returns a session's log, which must hold valid histories and replay identically.
func replayed(t *testing.T, n *node.Node, id string) []events.Record {
	t.Helper()
	records, err := n.Client.Events(t.Context(), id)
	if err == nil {
		_, err = invariant.Log(n.Machine, records)
	}
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestScenarios(t *testing.T) {
	for _, s := range scenario.All {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			n := s.Start(t, server(t), node.Services...)
			var turn protocol.Turn
			for _, text := range s.Say {
				turn = ask(t, n, text)
			}
			if err := s.Check(turn, replayed(t, n, id)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEveryStrategyAndHookHasAScenario(t *testing.T) {
	for _, factory := range plugins.BuiltIn() {
		m := factory.Manifest
		shows := func(s scenario.Scenario) bool { return strings.Fields(s.Name)[0] == m.Name }
		if (m.Kind == plugin.KindStrategy || m.Kind == plugin.KindHook) && !slices.ContainsFunc(scenario.All, shows) {
			t.Errorf("%s has no scenario", m.Name)
		}
	}
}

func TestPreferencesOfOthersStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	s := scenario.All[slices.IndexFunc(scenario.All, func(s scenario.Scenario) bool { return s.Name == "preferences" })]
	n := s.Start(t, server(t), node.Services...)
	ask(t, n, "hello")
	for _, record := range replayed(t, n, id) {
		if strings.Contains(string(record.Line), "Likes pine") {
			t.Errorf("ann's log holds bob's preferences: %s", record.Line)
		}
	}
}
