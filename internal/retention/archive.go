package retention

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/archive"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Archive moves a session to an archive. The policy supplies what the order leaves out.
func (k *Keeper) Archive(ctx context.Context, id string, order api.ArchiveOrder) (protocol.Archived, error) {
	order.To, order.Overwrite = cmp.Or(order.To, k.To), order.Overwrite || k.Overwrite
	switch {
	case order.To == "":
		return protocol.Archived{}, protocol.Errorf(protocol.CodeInvalid, "the kernel has no place for archives: give --to, or serve it with --archive-to")
	case order.To != k.To && !k.Anywhere:
		return protocol.Archived{}, protocol.Errorf(protocol.CodeInvalid, "a fleet's kernels archive only to the place that they are served with (--archive-to), and %s is not that", order.To)
	}
	defer k.lock(id)()
	last, err := k.Log.Latest(ctx, id)
	if err != nil {
		return protocol.Archived{}, err
	}
	if last.Stream == 0 && !last.Lost() {
		return protocol.Archived{}, session.NotFound(id)
	}
	result, err := k.move(ctx, last, order)
	if err == nil {
		err = k.finish(ctx, id)
	}
	return result, err
}

// move writes a session's archive and commits its stub. Whatever it leaves to tidy up has a job.
func (k *Keeper) move(ctx context.Context, last sessionlog.Commit, order api.ArchiveOrder) (protocol.Archived, error) {
	result := protocol.Archived{SessionID: last.SessionID}
	if last.Archived() && strings.HasPrefix(last.Stub.Archive.File, folderOf(order.To, &last.Stub.Archive)+"/") {
		return describe(last.SessionID, last.Stub.Archive), nil
	}
	if !last.Lost() && !AtRest(last.Status) {
		result.Stays = "it is " + string(last.Status)
		return result, nil
	}
	pack, err := k.Log.Pack(ctx, last)
	if err == nil {
		result.Stays, err = whyItStays(pack.Records, order.IdleSince)
	}
	if err != nil || result.Stays != "" {
		return result, err
	}
	pack.Stub.Purged = pack.Stub.Purged || !order.Overwrite
	if err := k.write(ctx, last, order, pack); err != nil {
		return result, err
	}
	if err = k.Log.AppendStub(last, pack.Stub); errors.Is(err, sessionlog.ErrConflict) {
		result.Stays = "it has just had a new event"
		return result, k.dropRefused(ctx, last, pack.Stub.Archive.File)
	}
	return describe(last.SessionID, pack.Stub.Archive), err
}

// dropRefused removes a file if its stub lost to a tombstone. Another kernel may have ended the job before the file was there.
func (k *Keeper) dropRefused(ctx context.Context, last sessionlog.Commit, file string) error {
	stub, err := k.Log.Replacement(ctx, last.SessionID, last.Stream)
	if err != nil || !stub.Erased() {
		return err
	}
	return remove(ctx, file)
}

// AtRest reports whether a session with that status has no turn in progress, and has content.
func AtRest(status events.Status) bool {
	return status == events.Completed || status == events.Failed || status == events.Cancelled
}

func describe(id string, a sessionlog.Archive) protocol.Archived {
	return protocol.Archived{SessionID: id, File: a.File, Events: a.Seq, Bytes: a.Size}
}

func whyItStays(records []events.Record, idleSince time.Time) (string, error) {
	var state session.State
	for i := range records {
		if err := state.Apply(&records[i].Event); err != nil {
			return "", err
		}
	}
	switch {
	case len(state.TurnOf(0).Unknown) > 0:
		return "it has a call whose outcome is unknown", nil
	case !idleSince.IsZero() && state.Now.After(idleSince):
		return "it has not been idle for long enough", nil
	}
	return "", nil
}

// folderOf files an archive under the month of its last event.
func folderOf(place string, a *sessionlog.Archive) string {
	return place + "/" + a.Time.UTC().Format("2006-01")
}

// write notes the job, names and writes the pack's file, and reads it back. No two attempts share a name, so none can spoil another's file.
func (k *Keeper) write(ctx context.Context, last sessionlog.Commit, order api.ArchiveOrder, pack *sessionlog.Pack) error {
	a := &pack.Stub.Archive
	folder := folderOf(order.To, a)
	if err := k.probe(ctx, order.To, folder); err != nil {
		return err
	}
	replaces, err := k.claim(pack)
	if err != nil {
		return refusal(ctx, "cannot find the data directory", err)
	}
	a.File = fmt.Sprintf("%s/%s.%d.%s.jsonl.zst", folder, last.SessionID, a.Seq, strings.ToLower(rand.Text()[:8]))
	job := &sessionlog.Job{SessionID: last.SessionID, Last: last.Stream, To: order.To, File: a.File, Replaces: replaces, Overwrite: order.Overwrite}
	if err := k.Log.BeginJobs(ctx, job); err != nil {
		return err
	}
	err = archive.Of(a.File).Write(ctx, a.File, pack.Data)
	if err == nil {
		err = k.Log.CheckArchive(ctx, last.SessionID, *a)
	}
	if err != nil {
		if k.probed.Delete(folder); remove(ctx, a.File) == nil {
			_ = k.Log.EndJob(ctx, job) // or else it is tried again
		}
	}
	return refusal(ctx, "cannot archive to "+a.File, err)
}

// probe readies a folder, once. A job in one that cannot be reached could never be finished, and would stand in the way of an erasure.
func (k *Keeper) probe(ctx context.Context, place, folder string) error {
	if _, known := k.probed.Load(folder); known {
		return nil
	}
	used, err := k.Log.UsedFolder(ctx, place, folder)
	if err == nil {
		err = refusal(ctx, "cannot archive to "+place, archive.Probe(ctx, folder, used))
	}
	if err == nil && used != folder {
		err = k.Log.NoteFolder(ctx, place, folder)
	}
	if err == nil {
		k.probed.Store(folder, true)
	}
	return err
}

// finishArchiving leaves the session with one copy of each event, however far the job had come.
func (k *Keeper) finishArchiving(ctx context.Context, job *sessionlog.Job) error {
	last, err := k.Log.Latest(ctx, job.SessionID)
	if err != nil {
		return err
	}
	if last.Stream == job.Last {
		// Its kernel may only be slow, and yet commit the stub. So its file stays until another stub has moved the fence.
		if result, err := k.move(ctx, last, api.ArchiveOrder{To: job.To, Overwrite: job.Overwrite}); err != nil || result.Stays != "" {
			return err
		}
		if moved, err := k.Log.Latest(ctx, job.SessionID); err != nil || moved.Stream == job.Last {
			return err
		}
		return k.finish(ctx, job.SessionID)
	}
	stub, err := k.Log.Replacement(ctx, job.SessionID, job.Last)
	if err != nil {
		return err
	}
	if stub.Archived() && job.Overwrite {
		err = k.Log.Overwrite(ctx, stub)
	} else if stub.Archived() {
		err = k.Log.Purge(ctx, stub)
	}
	if err == nil && (!stub.Archived() || stub.Stub.Archive.File != job.File) {
		err = remove(ctx, job.File)
	}
	if err == nil && stub.Stream != 0 && job.Replaces != "" {
		err = remove(ctx, job.Replaces)
	}
	if err != nil {
		return err
	}
	return k.Log.EndJob(ctx, job)
}
