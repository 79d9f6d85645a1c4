package sessionlog

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// maxDeleted bounds the list of deleted messages that comes with the server's account of what it has lost.
const maxDeleted = 50_000

// CheckTruncation returns an error if the server has thrown away part of a stream that it has the only copy of.
// After a crash, it cuts a file at the first message that fails its checksum, and remembers that only until it next stops.
func (l *Log) CheckTruncation(ctx context.Context) (err error) {
	for _, stream := range []jetstream.Stream{l.stream, l.chunks} {
		if known := stream.CachedInfo(); known.Config.Replicas > 1 || known.State.NumDeleted > maxDeleted {
			continue
		}
		info, failure := stream.Info(ctx, jetstream.WithDeletedDetails(true))
		if failure == nil && info.State.Lost != nil && info.State.Lost.Bytes > 0 {
			failure = fmt.Errorf("the NATS server met an unreadable message in stream %s, and dropped %d bytes from there on: "+
				"unless that was one write that a crash cut short, events are lost", info.Config.Name, info.State.Lost.Bytes)
		}
		err = errors.Join(err, failure)
	}
	return err
}
