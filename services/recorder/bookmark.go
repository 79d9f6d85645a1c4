package recorder

import (
	"context"
	"encoding/json/v2"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/sessionlog"
)

// ObserverBucket holds a bookmark under each observer's name. Deleting one starts that observer afresh.
const ObserverBucket = "REEL_OBSERVERS"

// bookmark is an observer's place in the log.
type bookmark struct {
	Log string `json:"log"`
	// After is the stream sequence of the last commit that the observer has dealt with.
	After uint64 `json:"after"`

	bucket   jetstream.KeyValue
	name     string
	revision uint64
	savedAt  time.Time
}

// openBookmark returns an observer's bookmark. A new one is placed at since, or at the beginning.
func openBookmark(ctx context.Context, log *sessionlog.Log, name string, since time.Time) (*bookmark, error) {
	bucket, err := log.Bucket(ctx, ObserverBucket)
	if err != nil {
		return nil, err
	}
	b := &bookmark{bucket: bucket, name: name}
	entry, err := bucket.Get(ctx, name)
	if err == nil {
		b.revision, err = entry.Revision(), json.Unmarshal(entry.Value(), b)
	}
	if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, err
	}
	// A place in another log, or past the end of one restored from a backup, would skip events.
	end, err := log.End(ctx)
	if err != nil || b.Log == log.Identity() && b.After <= end {
		return b, err
	}
	var start uint64
	if b.Log = log.Identity(); !since.IsZero() {
		if start, err = log.LastBefore(ctx, since); err != nil {
			return nil, err
		}
	}
	return b, b.move(ctx, start)
}

// move saves a new place, unless another recorder has moved the bookmark meanwhile.
func (b *bookmark) move(ctx context.Context, after uint64) error {
	b.After, b.savedAt = after, time.Now()
	value, err := json.Marshal(b)
	if err != nil {
		return err
	}
	if b.revision == 0 {
		b.revision, err = b.bucket.Create(ctx, b.name, value)
	} else {
		b.revision, err = b.bucket.Update(ctx, b.name, value, b.revision)
	}
	return err
}
