package recorder

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

// A page of the list ends after this many matches, or this many rows read.
const pageRows, pageScan = 1000, 20_000

func (r *Recorder) listen() error {
	return errors.Join(
		serve(r, api.ListSessions, r.list),
		serve(r, api.ListRunning, r.running),
		serve(r, api.GetSnapshot, func(id string) (reply api.Snapshot, err error) {
			_, err = r.store.get(keySnapshot(id), &reply.Data)
			return reply, err
		}),
	)
}

func serve[Request, Reply any](r *Recorder, subject string, answer func(Request) (Reply, error)) error {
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
	ctx, cancel := context.WithTimeout(r.ctx, time.Second)
	defer cancel()
	if err := r.catchUp(ctx, request.Through); err != nil {
		return list, protocol.Errorf(protocol.CodeUnavailable, "the recorder is at commit %d of %d", r.Checkpoint(), request.Through)
	}
	before, err := strconv.ParseUint(cmp.Or(request.After, strconv.FormatUint(request.Through+1, 10)), 10, 64)
	if err != nil {
		return list, protocol.Errorf(protocol.CodeInvalid, "%.40q is not a page's \"next\"", request.After)
	}
	iter, err := r.store.NewIter(&pebble.IterOptions{LowerBound: keyStarted(0), UpperBound: keyStarted(before)})
	if err != nil {
		return list, err
	}
	defer iter.Close()
	limit := min(cmp.Or(max(request.Limit, 0), pageRows), pageRows)
	for ok, read := iter.Last(), 1; ok; ok, read = iter.Prev(), read+1 {
		var id string
		var row row
		if err := json.Unmarshal(iter.Value(), &id); err != nil {
			return list, err
		}
		if _, err := r.store.get(keyRow(id), &row); err != nil {
			return list, err
		}
		if matches(&row.Summary, &request.Filter) {
			list.Sessions = append(list.Sessions, row.Summary)
		}
		if len(list.Sessions) == limit || read == pageScan {
			list.Next = strconv.FormatUint(startedAt(iter.Key()), 10)
			break
		}
	}
	return list, iter.Error()
}

func matches(s *protocol.Summary, f *protocol.Filter) bool {
	return (f.Agent == "" || f.Agent == s.Agent) &&
		(f.User == "" || f.User == s.User) &&
		(f.Status == "" || f.Status == s.Status) &&
		(f.Tool == "" || slices.Contains(s.Tools, f.Tool)) &&
		(f.Model == "" || slices.Contains(s.Models, f.Model)) &&
		(!f.Unknown || len(s.Unknown) > 0) &&
		!s.UpdatedAt.Before(f.Since)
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
