package recorder

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

// A page ends at so many sessions, clusters of failures, or groups of usage. A group that
// comes up in several pages is sent with each, so a page has room for many.
const pageSessions, pageClusters, pageGroups = 1000, 100, 20_000

func (r *Recorder) listen() error {
	return errors.Join(
		r.serve(api.ListSessions, r.list),
		r.serve(api.SumUsage, r.usage),
		r.serve(api.ListFailures, r.failures),
		r.serve(api.Seek, r.seek),
		r.serve(api.ListRunning, r.running),
		r.serve(api.GetSnapshot, func(id string) (reply api.Snapshot, err error) {
			_, err = get(r.store, keySnapshot(id), &reply.Data)
			return reply, err
		}),
	)
}

func (r *Recorder) serve[Request, Reply any](subject string, answer func(Request) (Reply, error)) error {
	sub, err := r.Bus.Conn.QueueSubscribe(subject, api.RecorderQueue, func(msg *nats.Msg) {
		go func() {
			r.inUse.RLock()
			defer r.inUse.RUnlock()
			var request Request
			var reply Reply
			err := cmp.Or(r.ctx.Err(), json.Unmarshal(msg.Data, &request))
			if err == nil {
				reply, err = answer(request)
			}
			if err != nil {
				_ = r.Bus.Publish(msg.Reply, protocol.Refuse(err))
				return
			}
			_ = r.Bus.Publish(msg.Reply, &reply)
		}()
	})
	if err == nil {
		r.subs = append(r.subs, sub)
	}
	return err
}

func (r *Recorder) list(request api.ListRequest) (list api.List, err error) {
	limit := min(cmp.Or(max(request.Limit, 0), pageSessions), pageSessions)
	list.Next, err = r.answer(&request, func(p *page) {
		p.scan(func(row *row) (full bool) {
			list.Sessions = append(list.Sessions, row.Summary)
			return len(list.Sessions) == limit
		})
	})
	return list, err
}

// seek finds where a tail starts. Its client may not make the consumer that this takes.
func (r *Recorder) seek(filter protocol.Filter) (place api.Place, err error) {
	if _, err := parseSearch(filter.Text); err != nil {
		return place, err
	}
	if filter.Since.IsZero() {
		place.After, err = r.Log.End(r.ctx)
	} else {
		place.After, err = r.Log.LastBefore(r.ctx, filter.Since)
	}
	return place, err
}

func (r *Recorder) running(partitions []int) (reply api.Running, err error) {
	// The checkpoint is read first. Rows that are newer than it are corrected by the caller's own scan from there.
	reply = api.Running{Checkpoint: r.Checkpoint(), Sessions: map[string]uint64{}}
	iter, err := r.store.NewIter(&pebble.IterOptions{LowerBound: keyRunning(0, ""), UpperBound: keyRunning(protocol.Partitions, "")})
	if err != nil {
		return reply, err
	}
	defer iter.Close()
	for iter.First(); iter.Valid(); iter.Next() {
		if partition, id := runningAt(iter.Key()); slices.Contains(partitions, partition) {
			var last uint64
			if err := json.Unmarshal(iter.Value(), &last); err != nil {
				return reply, err
			}
			reply.Sessions[id] = last
		}
	}
	return reply, iter.Error()
}
