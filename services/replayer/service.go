package replayer

import (
	"context"
	"encoding/json/v2"
	"errors"
	"runtime"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Name is the service's name.
const Name = "replayer"

// Replayer replays stored sessions.
type Replayer struct {
	Bus     *bus.Bus
	Log     *sessionlog.Log
	Machine *session.Machine
}

// Read returns a stored session's recording: all of it, or what follows the recorder's snapshot.
func (r *Replayer) Read(ctx context.Context, id string, fromSnapshot bool) (*Recording, error) {
	if err := events.CheckSessionID(id); err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	from := &snapshot.Snapshot{}
	if fromSnapshot {
		from = snapshot.Fetch(ctx, r.Bus, id)
	}
	records, err := r.Log.Read(ctx, id, &from.At)
	damage, damaged := errors.AsType[*events.CorruptError](err)
	switch {
	case err != nil && !damaged:
		return nil, err
	case err == nil && from.At.Seq == 0:
		return nil, session.NotFound(id)
	}
	return &Recording{From: from.State, Events: records, Damage: damage, Live: true}, nil
}

// Serve answers replay requests over NATS, until stop is called.
func (r *Replayer) Serve() (stop func(), err error) {
	beacon, err := presence.Announce(r.Bus, Name, false)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var subs []*nats.Subscription
	stop = func() {
		beacon.Leave()
		cancel()
		for _, sub := range subs {
			_ = sub.Drain()
		}
	}
	for range runtime.GOMAXPROCS(0) { // each member of the queue does one share at a time
		sub, err := r.Bus.Conn.QueueSubscribe(api.Replay, api.ReplayerQueue, func(msg *nats.Msg) {
			var request api.ReplayRequest
			var reply api.Replayed
			err := json.Unmarshal(msg.Data, &request)
			if err == nil {
				reply.Divergences, err = r.share(ctx, request)
			}
			reply.Verdict = protocol.Refuse(err)
			_ = r.Bus.Publish(msg.Reply, &reply)
		})
		if err != nil {
			stop()
			return nil, err
		}
		subs = append(subs, sub)
	}
	return stop, nil
}
