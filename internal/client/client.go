// Package client works with sessions over NATS. The gateway and the command line are both built on it.
package client

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const (
	// patience is how long a request is repeated: enough for a leader election and a takeover together.
	patience = 20 * time.Second
	// pollEvery is how often a listener checks for a notice that it missed.
	pollEvery = 2 * time.Second
	// faultEvery is how often a command that is not answered asks whether it can be.
	faultEvery = time.Second
)

// Client is safe for concurrent use.
type Client struct {
	Bus *bus.Bus
	Log *sessionlog.Log
	// Resolve returns the definition of an agent, or with "" of the default one. Only Send needs it.
	Resolve func(ctx context.Context, name string) (*events.Agent, error)
	// Models, if set, returns the bindings of the models that this process runs in a data directory.
	Models func() []events.Binding
	// ResolveModel returns the binding of a model. Only Fork needs it.
	ResolveModel func(ctx context.Context, name string) (events.Binding, error)
	// ErasureWait, if set, takes the place of DefaultErasureWait.
	ErasureWait time.Duration
	// StoreFault, if set, returns why the log is known to take no writes, as on a full disk, or nil.
	StoreFault func() error
}

// Do sends a command to the session's kernel, and returns once its input is on disk.
func (c *Client) Do(asked context.Context, command api.Command) (api.Outcome, error) {
	if err := check(&command); err != nil {
		return api.Outcome{}, err
	}
	if c.Models != nil && (command.Send != nil || command.Approval != nil || command.Settle != nil) {
		command.Models = c.Models()
	}
	ctx, cancel := context.WithTimeout(asked, patience)
	defer cancel()
	// Patience is for what mends itself, which a full disk does not.
	defer time.AfterFunc(faultEvery, func() {
		for c.storeFault() == nil && bus.Sleep(ctx, faultEvery) {
		}
		cancel()
	}).Stop()
	outcome, err := c.Bus.Insist[api.Outcome](ctx, api.Commands(protocol.Partition(command.SessionID)), &command)
	if err != nil && outcome.Error == nil {
		err = cmp.Or(c.storeFault(), unanswered(asked, err))
	}
	return outcome, err
}

// unanswered says why a command was given up. It blames an absent kernel only if none gave a reason, and the caller has not left.
func unanswered(asked context.Context, err error) error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return refusal
	}
	if cause := context.Cause(asked); errors.Is(asked.Err(), context.Canceled) && errors.Is(err, cause) {
		return cause
	}
	return fmt.Errorf("no kernel took the request (is one running, and may this NATS user command it?): %w", err)
}

func (c *Client) storeFault() error {
	if c.StoreFault == nil {
		return nil
	}
	return c.StoreFault()
}

// Turn returns the turn that answers the message with that seq, or with 0 the latest.
func (c *Client) Turn(ctx context.Context, id string, message uint64) (protocol.Turn, error) {
	outcome, err := c.Do(ctx, api.Command{SessionID: id, Seq: message})
	return outcome.Turn, err
}

// Await runs start, and then waits until the turn that it returned has ended or waits for a person.
// If ctx ends first, it returns the turn as last known with the error.
func (c *Client) Await(ctx context.Context, id string, start func() (api.Outcome, error)) (protocol.Turn, error) {
	if err := CheckID(id); err != nil {
		return protocol.Turn{}, err
	}
	notices := make(chan protocol.Turn, 16)
	sub, err := c.Bus.Subscribe(api.Turns(id), func(msg *nats.Msg) {
		var turn protocol.Turn
		if json.Unmarshal(msg.Data, &turn) == nil {
			select {
			case notices <- turn:
			default:
			}
		}
	})
	if err != nil {
		return protocol.Turn{}, err
	}
	defer func() { _ = sub.Unsubscribe() }()

	outcome, err := start()
	turn := outcome.Turn
	for poll := time.Tick(pollEvery); err == nil && turn.Status == events.Running; {
		select {
		case notice := <-notices:
			// Any other may be old news, or about the turn ahead, or about one that the message has steered.
			if notice.Status != events.Waiting && notice.Message == turn.Message {
				return notice, nil
			}
		case <-poll:
		case <-ctx.Done():
			return turn, context.Cause(ctx)
		}
		// The message is on disk, so a kernel that cannot be reached is only a delay.
		if latest, err := c.Turn(ctx, id, turn.Message); err == nil {
			turn = latest
		} else if protocol.Refuse(err).Error.Code != protocol.CodeUnavailable {
			return turn, err
		}
	}
	return turn, err
}

// Events returns a session's log, verified. If it is damaged, it returns the events before the damage with the error.
func (c *Client) Events(ctx context.Context, id string) ([]events.Record, error) {
	records, err := c.Stored(ctx, id)
	if err == nil && len(records) == 0 {
		err = session.NotFound(id)
	}
	return records, err
}

// Stored is Events, but for a session that does not exist it returns no events and no error.
func (c *Client) Stored(ctx context.Context, id string) ([]events.Record, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	return c.Log.Read(ctx, id, &sessionlog.Position{})
}
