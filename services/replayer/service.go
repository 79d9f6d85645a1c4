package replayer

import (
	"context"
	"errors"
	"runtime"

	"github.com/go-json-experiment/json"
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

// Stored returns a stored session's first divergence, or nil.
func (r *Replayer) Stored(ctx context.Context, request api.ReplayRequest) (*protocol.Divergence, error) {
	if err := events.CheckSessionID(request.SessionID); err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	from := &snapshot.Snapshot{}
	if request.FromSnapshot {
		from = snapshot.Fetch(ctx, r.Bus, request.SessionID)
	}
	records, err := r.Log.Read(ctx, request.SessionID, &from.At)
	damage, damaged := errors.AsType[*events.CorruptError](err)
	switch {
	case err != nil && !damaged:
		return nil, err
	case err == nil && from.At.Seq == 0:
		return nil, session.NotFound(request.SessionID)
	}
	return Replay(r.Machine, &Recording{From: from.State, Events: records, Damage: damage, Live: true}), nil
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
	for range runtime.GOMAXPROCS(0) { // each member of the queue replays one session at a time
		sub, err := r.Bus.Conn.QueueSubscribe(api.Replay, api.ReplayerQueue, func(msg *nats.Msg) {
			var request api.ReplayRequest
			var reply api.Replayed
			err := json.Unmarshal(msg.Data, &request)
			if err == nil {
				reply.Divergence, err = r.Stored(ctx, request)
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
