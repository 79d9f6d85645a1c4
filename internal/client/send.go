package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/internal/version"
	"github.com/reel/reel/pkg/events"
)

// Message is a user message and what goes with it.
type Message struct {
	Content string
	Images  []events.Image
	// Prior and Steps are the conversation before and after the message, if the caller brings one to a new session.
	Prior *events.Prior
	Steps []events.Message
	// Agent defaults to the session's, and for a new session to the config's default.
	Agent string
	// User and Labels are logged when the session is new.
	User   string
	Labels map[string]string
	Actor  string
	// Key makes a repeat of the message add nothing.
	Key string
	// Mode says what it does to a turn in progress. The default is to queue.
	Mode events.Mode
}

// NewSessionID returns an id that starts with the date, for people who read lists.
func NewSessionID() string {
	return time.Now().UTC().Format("20060102-") + strings.ToLower(rand.Text()[:12])
}

// Send adds a message to a session, which it creates if need be. The turn continues the trace in ctx, if there is one.
func (c *Client) Send(ctx context.Context, id string, m Message) (api.Outcome, error) {
	if err := cmp.Or(CheckID(id), m.Check()); err != nil {
		return api.Outcome{}, err
	}
	send := &api.Send{
		Start:   events.SessionStart{Seed: randomHex(), User: m.User, Labels: m.Labels, Prior: m.Prior},
		Message: events.UserMessage{Content: m.Content, Images: m.Images, Steps: m.Steps, Key: cmp.Or(m.Key, NewKey())},
		TraceID: randomHex(), Default: m.Agent == "", Reject: m.Mode == events.ModeReject,
	}
	if m.Mode == events.ModeSteer || m.Mode == events.ModeInterrupt {
		send.Message.Mode = m.Mode
	}
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		send.TraceID, send.Message.Traceparent = span.TraceID().String(), telemetry.Traceparent(ctx)
	}
	for name := m.Agent; ; send.Default = false {
		var unresolved error
		if send.Agent, unresolved = c.Resolve(ctx, name); unresolved == nil {
			send.Start.Extra = provenance(send.Agent)
		} else if !send.Default {
			return api.Outcome{}, unresolved
		}
		// Even with no default agent, the session may have one of its own, and the kernel then names it.
		outcome, err := c.Do(ctx, api.Command{SessionID: id, Actor: m.Actor, Send: send})
		if name = outcome.Agent; name == "" {
			if err != nil {
				err = cmp.Or(unresolved, err)
			}
			return outcome, err
		}
	}
}

func provenance(agent *events.Agent) events.Provenance {
	p := events.Provenance{Reel: version.String(), Environment: os.Getenv("REEL_ENVIRONMENT"), Plugins: map[string]string{}}
	add := func(b events.Binding) { p.Plugins[b.Plugin] = b.Use + "@" + b.Version }
	add(agent.Model)
	for _, tool := range agent.Tools {
		add(tool.Binding)
	}
	return p
}

// randomHex returns 128 random bits, the size of both a seed and a trace id.
func randomHex() string {
	var bits [16]byte
	rand.Read(bits[:])
	return hex.EncodeToString(bits[:])
}
