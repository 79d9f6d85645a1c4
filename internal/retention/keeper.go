// Package retention archives and erases sessions, for the kernel that owns them.
//
// Either job is noted in the log's job stream before it touches anything, takes effect with one commit
// under the session's fence, and then tidies up in steps that are safe to repeat. Whichever kernel
// finds the note after a crash does the rest.
package retention

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/reel/reel/internal/archive"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
)

// Policy says where archives go, and when. The zero value archives nothing.
type Policy struct {
	// To is the place for archives, as archive.Folder returns it.
	To string
	// Anywhere lets a command name another place. That suits a kernel which shares its disks with the command.
	Anywhere bool
	// DataDir is the directory that holds the log, unless an outside server does.
	DataDir string
	// After, if set, is how long a session may be idle before it is archived unasked.
	After time.Duration
	// Overwrite has the server overwrite what is archived, so that a later erasure leaves no trace. It is far slower than a purge.
	Overwrite bool
}

// Sessions is what a Keeper needs of its kernel.
type Sessions interface {
	// Term tells one tenure of a partition from another. It is 0 for a partition that is not the kernel's.
	Term(partition int) uint64
	// Seize calls commit while the kernel writes nothing to a session. If that succeeds, it stops the session's work and drops its state.
	Seize(id string, commit func() error) error
}

// Keeper does one kernel's jobs. It is safe for concurrent use.
type Keeper struct {
	Policy
	Log      *sessionlog.Log
	Sessions Sessions
	Logger   *slog.Logger

	// turns has a partition's jobs run one at a time.
	turns [protocol.Partitions]sync.Mutex
	// probed holds the folders that have taken a file and let it go.
	probed sync.Map
}

func (k *Keeper) lock(id string) (unlock func()) {
	turn := &k.turns[protocol.Partition(id)]
	turn.Lock()
	return turn.Unlock
}

// finish does what is left of a session's jobs. The caller has its turn.
func (k *Keeper) finish(ctx context.Context, id string) error {
	jobs, err := k.Log.Jobs(ctx, id)
	if err != nil {
		return err
	}
	var erasures, archivings []*sessionlog.Job
	for _, job := range jobs {
		if job.ErasedBy != "" {
			erasures = append(erasures, job)
		} else {
			archivings = append(archivings, job)
		}
	}
	// An erasure comes first, so that no message is purged which it would have overwritten.
	if len(erasures) > 0 {
		err = k.erase(ctx, id, erasures[0].ErasedBy)
	}
	for i := 0; i < len(archivings) && err == nil; i++ {
		err = k.finishArchiving(ctx, archivings[i])
	}
	for i := 0; i < len(erasures) && err == nil; i++ {
		err = k.Log.EndJob(ctx, erasures[i])
	}
	return err
}

func remove(ctx context.Context, file string) error {
	return refusal(ctx, "cannot remove the archive "+file, archive.Of(file).Remove(ctx, file))
}

// refusal makes a folder's or a bucket's failure final, where a client would take it for a passing fault of the log.
func refusal(ctx context.Context, what string, err error) error {
	if err == nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	return &protocol.Error{Code: protocol.CodeConflict, Message: fmt.Sprintf("%s: %v", what, err)}
}
