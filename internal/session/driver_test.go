package session_test

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"slices"
	"time"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/strategy/react"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

var machine = func() *session.Machine {
	factories, err := registry.New(append(testHooks(), react.Factory(),
		strategy("wayward", func(turn plugin.Turn) plugin.Step { return someStep(turn.Rand, plugin.React(&turn)) }),
		strategy("panics", func(plugin.Turn) plugin.Step { panic("out of ideas") }),
		strategy("impossible", func(plugin.Turn) plugin.Step { return plugin.Step{Action: plugin.RunTools} }),
		strategy("ignores-calls", func(turn plugin.Turn) plugin.Step {
			if turn.Spent.Steps == 0 {
				return plugin.Step{Action: plugin.AskModel}
			}
			return plugin.Step{Action: plugin.EndTurn}
		}),
		strategy("dice", func(turn plugin.Turn) plugin.Step {
			return plugin.Step{Action: []events.Action{plugin.AskModel, plugin.RunTools, plugin.EndTurn}[turn.Rand.IntN(3)]}
		}),
	)...)
	if err != nil {
		panic(err)
	}
	return session.NewMachine(factories)
}()

type next func(plugin.Turn) plugin.Step

func (n next) Next(_ context.Context, turn *plugin.Turn) (plugin.Step, error) { return n(*turn), nil }

func strategy(name string, decide next) plugin.Factory {
	return plugin.Define(plugin.Manifest{Name: name, Version: "1", Kind: plugin.KindStrategy},
		func(plugin.Env, struct{}) (next, error) { return decide, nil })
}

// shopAgent has a tool of each kind: lookup is idempotent, refund and email are unsafe, and wipe needs approval.
// They may all call the capability "ledger".
func shopAgent() *events.Agent {
	tool := func(name string) events.Tool {
		return events.Tool{Name: name, Plugin: name, Retries: 1, Requires: []string{"ledger"}}
	}
	lookup, wipe := tool("lookup"), tool("wipe")
	lookup.Idempotent, wipe.Approve = true, true
	lookup.Parameters = jsontext.Value(`{"type":"object","properties":{"id":{"type":"integer"},"near":{"type":"string"}},"additionalProperties":false}`)
	return &events.Agent{
		Name: "shop", Model: events.Binding{Plugin: "brain", Retries: 2}, Strategy: events.Strategy{Use: "react"}, MaxSteps: 10,
		Tools: []events.Tool{lookup, tool("refund"), tool("email"), wipe},
	}
}

func capabilityCall(name string, ordinal int) *events.CapabilityCall {
	return &events.CapabilityCall{Kind: string(plugin.KindCapability), Plugin: name, Requires: []string{"ledger"}, Ordinal: ordinal}
}

// driver stands in for the kernel: it feeds inputs a second apart, and stores what is decided.
type driver struct {
	state session.State
	now   time.Time
	// log is the events as they read back from their stored bytes.
	log []events.Record
}

type fataler interface{ Fatalf(string, ...any) }

func newDriver(t fataler, agent *events.Agent) *driver {
	d := &driver{now: epoch}
	for _, payload := range []events.Payload{&events.SessionStart{Seed: "5eed"}, agent} {
		if _, err := d.feed(t, 0, payload); err != nil {
			t.Fatalf("cannot start: %v", err)
		}
	}
	return d
}

// feed returns the records that an input adds, or why it was refused.
func (d *driver) feed(t fataler, cause uint64, payload events.Payload) ([]events.Record, error) {
	d.now = d.now.Add(time.Second)
	input := events.Event{SessionID: "s", Time: d.now, Actor: "test", Cause: cause, Payload: payload}
	if _, ok := payload.(*events.UserMessage); ok {
		input.TraceID = d.now.Format("150405")
	}
	decided, err := machine.Decide(&d.state, input)
	before := len(d.log)
	for i := range decided {
		decided[i].More = i < len(decided)-1
		d.store(t, &decided[i])
	}
	return d.log[before:], err
}

func (d *driver) store(t fataler, e *events.Event) {
	var previous string
	if len(d.log) > 0 {
		previous = d.log[len(d.log)-1].Hash
	}
	line, err := events.Seal(nil, e, previous)
	record := events.Record{Line: bytes.TrimSuffix(line, []byte("\n"))}
	if err == nil {
		record.Event, err = events.Decode(record.Line)
	}
	if err != nil {
		t.Fatalf("cannot store %s: %v", e.Type(), err)
	}
	d.log = append(d.log, record)
}

// request returns the seq of the latest model request.
func (d *driver) request() uint64 {
	for _, r := range slices.Backward(d.log) {
		if r.Type() == events.TypeModelRequest {
			return r.Seq
		}
	}
	return 0
}
