// Package seed fills a data directory with finished sessions, far sooner than running them would.
// The kernel's own logic decides them, and each is one commit, as after an import.
package seed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/plugins"
)

// Plan says which sessions to make. They are the default agent's, of Users users, and spread over the last 30 days.
type Plan struct {
	Config   string
	Sessions int
	// Steps is each one's tool calls, and Size the bytes of each result.
	Steps, Size int
}

// Users is how many users the sessions have.
const Users = 10_000

// ID returns the id of the session with that number.
func ID(i int) string { return fmt.Sprintf("s%07d", i) }

// User returns its user.
func User(i int) string { return fmt.Sprint("user", i%Users) }

// Fill stores the sessions in a directory that nothing else has open. It syncs nothing.
func Fill(ctx context.Context, dir string, plan Plan) error {
	factories, err := registry.New(plugins.BuiltIn()...)
	if err != nil {
		return err
	}
	cfg, err := config.Load([]string{plan.Config}, factories)
	if err != nil {
		return err
	}
	definition, _, err := agent.Outline(cfg, "")
	if err != nil {
		return err
	}
	machine, now := session.NewMachine(factories), time.Now().UTC().Truncate(time.Second)
	return withLog(ctx, dir, func(log *sessionlog.Log) error {
		return load.Each(ctx, plan.Sessions, 512, func(ctx context.Context, i int) error {
			age := 30 * 24 * time.Hour / time.Duration(plan.Sessions) * time.Duration(plan.Sessions-i)
			recording, err := plan.transcript(i).Record(machine, definition, now.Add(-age).Truncate(time.Microsecond))
			if err != nil {
				return err
			}
			var lines []byte
			var head events.Head
			for _, record := range recording.Records {
				lines, head = append(append(lines, record.Line...), '\n'), events.Head{Seq: record.Seq, Hash: record.Hash}
			}
			_, err = log.AppendSealed(ctx, ID(i), sessionlog.Position{}, sessionlog.Standing{Status: events.Completed}, lines, head)
			return err
		})
	})
}

func (p Plan) transcript(i int) *transcript.Transcript {
	order, usage := mock.Order{ID: ID(i), Steps: p.Steps, Size: p.Size}, events.Usage{Input: int64(200 + i%300), Output: 40}
	steps := []transcript.Step{{Message: &events.UserMessage{Content: order.Prompt()}}}
	for step := range p.Steps {
		call := events.Call{ID: fmt.Sprint("call_", step), Name: "lookup", Arguments: order.Arguments(step)}
		steps = append(steps, transcript.Step{
			Response: &events.ModelResponse{Calls: []events.Call{call}, Finish: events.FinishToolCalls, Usage: usage},
			Results:  []*events.ToolResult{{Content: order.Result(step)}},
		})
	}
	steps = append(steps, transcript.Step{Response: &events.ModelResponse{Text: "That is all.", Finish: events.FinishStop, Usage: usage}})
	return &transcript.Transcript{ID: order.ID, Seed: fmt.Sprintf("%032x", i), User: User(i), Steps: steps}
}

// withLog hosts the directory's server for as long as work runs.
func withLog(ctx context.Context, dir string, work func(*sessionlog.Log) error) error {
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir})
	if err != nil {
		return err
	}
	s.Start()
	defer s.WaitForShutdown()
	defer s.Shutdown()
	if !s.ReadyForConnections(10 * time.Second) {
		return errors.New("the NATS server did not start")
	}
	conn, err := nats.Connect("", nats.InProcessServer(s))
	if err != nil {
		return err
	}
	defer conn.Close()
	b, err := bus.New(conn)
	if err != nil {
		return err
	}
	log, err := sessionlog.Open(ctx, b)
	if err != nil {
		return err
	}
	return work(log)
}
