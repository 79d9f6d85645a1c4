package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/recording"
)

// maxBadLines is where a file is taken not to hold transcripts at all.
const maxBadLines = 100

// maxIgnored is how many of a file's ignored members get a note.
const maxIgnored = 20

// importRoom bounds the bytes of the sessions that are being stored at once. A larger one goes alone.
const importRoom = 8 << 20

// importer stores many sessions at a time, so that their commits share syncs. Those of one id share a lane, and so keep their order.
type importer struct {
	*app
	agent func() (*events.Agent, error)
	node  *node.Node
	ctx   context.Context
	halt  context.CancelCauseFunc
	lanes [protocol.Partitions]chan func()
	// room is what the sessions in the lanes may still add, in bytes.
	room *semaphore.Weighted
	// recordings are stored last, since a session may run through several. joined has the file where each begins.
	recordings recorded.Recordings
	joined     []importNote

	mu       sync.Mutex
	report   importReport
	code     exit
	halted   error
	progress *render.Progress
}

// start opens the lanes. Its stop waits for what they hold.
func (im *importer) start(ctx context.Context, n *node.Node) (stop func()) {
	var running sync.WaitGroup
	im.node, im.room = n, semaphore.NewWeighted(importRoom)
	im.ctx, im.halt = context.WithCancelCause(ctx)
	for i := range im.lanes {
		im.lanes[i] = make(chan func(), 8)
		running.Go(func() {
			for task := range im.lanes[i] {
				task()
			}
		})
	}
	return func() {
		for _, lane := range im.lanes {
			close(lane)
		}
		running.Wait()
		im.progress.Close()
		im.halted = context.Cause(im.ctx)
		im.halt(nil)
	}
}

func (im *importer) file(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		ids, err := im.recordings.JoinFolder(path)
		im.join(path, ids)
		return err
	}
	file, err := im.openInput(path)
	if err != nil {
		return err
	}
	defer file.Close()
	first, whole, err := jsonl.Peek(file)
	switch {
	case err != nil:
		return &logfile.Error{Path: path, Err: err}
	case first == nil:
		return &logfile.Error{Path: path, Err: errors.New("it holds no events or transcripts")}
	case recording.IsHeader(first):
		ids, err := im.recordings.Join(path, whole)
		im.join(path, ids)
		return err
	case logfile.IsEvent(first):
		return im.logs(path, whole)
	}
	if err := jsonl.CheckStart(first); err != nil {
		return &logfile.Error{Path: path, Err: err}
	}
	return im.transcripts(path, whole)
}

func (im *importer) join(path string, ids []string) {
	for _, id := range ids {
		im.joined = append(im.joined, importNote{File: path, SessionID: id})
	}
}

// storeRecordings comes after the last file.
func (im *importer) storeRecordings() {
	im.tell(im.recordings.Notes)
	for i := 0; i < len(im.joined) && im.ctx.Err() == nil; i++ {
		im.session(im.joined[i], &im.recordings)
	}
}

func (im *importer) logs(path string, r io.Reader) error {
	file, err := recorded.OpenExport(path, r)
	if err != nil {
		return err
	}
	defer file.Close()
	for i := 0; i < len(file.Sessions) && im.ctx.Err() == nil; i++ {
		im.session(importNote{File: path, SessionID: file.Sessions[i]}, file)
	}
	return nil
}

func (im *importer) session(at importNote, file recorded.Log) {
	log, err := file.Events(at.SessionID)
	if _, partial := errors.AsType[*recorded.Partial](err); partial {
		im.fail(at, err, exitFailed)
		return
	}
	size := 0
	for i := range log {
		size += len(log[i].Line)
	}
	im.queue(at, size, func() (client.Imported, string, error) {
		stored, unread := im.node.Client.Stored(im.ctx, at.SessionID)
		if err := cmp.Or(err, unread); err != nil {
			return client.Imported{}, "", err
		}
		imported, err := im.node.Client.Import(im.ctx, log, stored)
		if imported.Frozen {
			return imported, "session " + at.SessionID + " ends in the middle of a turn, which will not run here", err
		}
		return imported, "", err
	})
}

func (im *importer) transcripts(path string, r io.Reader) error {
	base, err := im.agent()
	if err != nil {
		return err
	}
	bad, ignored := 0, map[string]bool{}
	for line, err := range jsonl.Lines(r) {
		if err == nil && bad == maxBadLines {
			err = fmt.Errorf("%d lines in a row are not transcripts, so it is not read from line %d on", bad, line.Number)
		}
		if err != nil {
			return &logfile.Error{Path: path, Err: err}
		}
		if im.ctx.Err() != nil {
			break
		}
		at := importNote{File: path, Line: line.Number}
		t, err := transcript.Parse(line.Text)
		if bad++; err != nil {
			im.fail(at, err, exitUsage)
			continue
		}
		for _, member := range t.Ignored {
			if !ignored[member] && len(ignored) < maxIgnored {
				ignored[member] = true
				im.note(at, fmt.Sprintf("the member %.80q is not imported, from this line or any other", member))
			}
		}
		bad, at.SessionID = 0, t.ID
		im.queue(at, len(line.Text), func() (client.Imported, string, error) {
			imported, note, err := t.Store(im.ctx, im.node.Client, im.node.Machine, base)
			if note != "" {
				note = "session " + t.ID + " " + note
			}
			return imported, note, err
		})
	}
	return nil
}

// queue has a session stored and counted. A fault that is not the session's own halts the import.
func (im *importer) queue(at importNote, size int, store func() (_ client.Imported, note string, _ error)) {
	weight := int64(min(size, importRoom))
	if im.room.Acquire(im.ctx, weight) != nil {
		return
	}
	im.lanes[protocol.Partition(at.SessionID)] <- func() {
		defer im.room.Release(weight)
		imported, note, err := store()
		_, damaged := errors.AsType[*events.CorruptError](err)
		switch {
		case err == nil:
			im.note(at, note)
			im.count(imported, size)
		case damaged || protocol.Is(err, protocol.CodeConflict) || protocol.Is(err, protocol.CodeInvalid):
			im.fail(at, err, exitFailed)
		default:
			im.halt(fmt.Errorf("cannot import session %s: %w", at.SessionID, err))
		}
	}
}

func (im *importer) note(at importNote, reason string) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if at.Reason = reason; reason != "" {
		im.report.Notes = append(im.report.Notes, at)
	}
}

func (im *importer) count(imported client.Imported, size int) {
	im.mu.Lock()
	defer im.mu.Unlock()
	report := &im.report
	switch report.Sessions++; {
	case imported.Added == 0:
		report.Unchanged++
	case imported.Had > 0:
		report.Extended++
	default:
		report.Imported++
	}
	im.progress.AddSized(size)
}

func (im *importer) fail(at importNote, err error, code exit) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if at.Reason, im.code = err.Error(), max(im.code, code); at.SessionID != "" || at.Line > 0 {
		im.report.Sessions++
	}
	im.report.Failed = append(im.report.Failed, at)
}

func (im *importer) finish() (err error) {
	report := &im.report
	for _, notes := range [][]importNote{report.Notes, report.Failed} {
		slices.SortFunc(notes, func(a, b importNote) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.SessionID, b.SessionID), cmp.Compare(a.Reason, b.Reason))
		})
	}
	shown := min(len(report.Notes), 10)
	for _, note := range slices.Concat(report.Failed, report.Notes[:shown]) {
		fmt.Fprintln(im.err, render.Inert(note.String()))
	}
	if rest := len(report.Notes) - shown; rest > 0 {
		fmt.Fprintf(im.err, "and %s, which --json lists\n", render.Count(rest, "more note"))
	}
	if im.json {
		err = im.print(report)
	} else {
		_, err = fmt.Fprintf(im.out, "%s: %d imported, %d extended, %d unchanged, %d failed\n", render.Count(report.Sessions, "session"),
			report.Imported, report.Extended, report.Unchanged, report.Sessions-report.Imported-report.Extended-report.Unchanged)
	}
	if err == nil && im.code != 0 {
		return im.code
	}
	return err
}
