// Package fleet runs reel's real services around a test server, each process on a connection that can be cut.
package fleet

import (
	"context"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/plugins/strategy/react"
	"github.com/reel/reel/test/invariant"
)

// Fleet is a server with a client. It has no services until a test starts them.
type Fleet struct {
	*client.Client
	Server  *natstest.Server
	Machine *session.Machine
	// Agent is the definition that messages are sent with.
	Agent events.Agent

	t testing.TB
}

// New returns a fleet whose agent has these tools, and a model named ModelName.
func New(t testing.TB, tools ...events.Tool) *Fleet {
	t.Helper()
	factories, err := registry.New(react.Factory())
	must(t, err)
	f := &Fleet{t: t, Server: natstest.Start(t), Machine: session.NewMachine(factories), Agent: events.Agent{
		Name: "shop", System: "Help.", Model: bind(ModelName), Tools: tools, Strategy: events.Strategy{Use: "react"}, MaxSteps: 20,
	}}
	f.Client = &client.Client{Bus: f.Server.Connect(), Resolve: func(context.Context, string) (*events.Agent, error) { return &f.Agent, nil }}
	f.Log, err = sessionlog.Open(f.Context(), f.Bus)
	must(t, err)
	return f
}

// Context returns a context for one wait.
func (f *Fleet) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), natstest.Patience)
	f.t.Cleanup(cancel)
	return ctx
}

// Post sends a message, and returns its seq once it is on disk.
func (f *Fleet) Post(id, text string) uint64 {
	f.t.Helper()
	outcome, err := f.Send(f.Context(), id, client.Message{Content: text, Agent: f.Agent.Name})
	must(f.t, err)
	return outcome.Seq
}

// Wait returns the turn for a message, once it has ended or waits for a person.
func (f *Fleet) Wait(id string, message uint64) protocol.Turn {
	f.t.Helper()
	ctx := f.Context()
	turn, err := f.Await(ctx, id, func() (api.Outcome, error) { return f.Do(ctx, api.Command{SessionID: id, Seq: message}) })
	if err != nil {
		f.t.Fatalf("the turn is still %s: %v", turn.Status, err)
	}
	return turn
}

// Ask sends a message and waits for its turn.
func (f *Fleet) Ask(id, text string) protocol.Turn {
	f.t.Helper()
	return f.Wait(id, f.Post(id, text))
}

// Records returns a session's log so far.
func (f *Fleet) Records(id string) []events.Record {
	f.t.Helper()
	records, err := f.Log.Read(f.Context(), id, &sessionlog.Position{})
	must(f.t, err)
	return records
}

// Find returns a session's events of one type.
func (f *Fleet) Find(id string, kind events.Type) (found []events.Record) {
	f.t.Helper()
	for _, record := range f.Records(id) {
		if record.Type() == kind {
			found = append(found, record)
		}
	}
	return found
}

// Check fails the test if a session breaks an invariant, and returns its state.
func (f *Fleet) Check(id string) *session.State {
	f.t.Helper()
	state, err := invariant.Log(f.Machine, f.Records(id))
	must(f.t, err)
	return state
}

// Snapshot waits until a recorder has a snapshot of the session, and returns it.
func (f *Fleet) Snapshot(id string) (s *snapshot.Snapshot) {
	f.t.Helper()
	natstest.Eventually(f.t, "the recorder has a snapshot", func() bool {
		s = snapshot.Fetch(f.Context(), f.Bus, id)
		return s.At.Seq > 0
	})
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
