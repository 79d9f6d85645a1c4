package recorder

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// row is what the recorder keeps of a session.
type row struct {
	Summary protocol.Summary
	// At is how far the summary goes. Last is the session's last commit, which is later only if it is damaged.
	At   sessionlog.Position
	Last uint64
	// First is the session's first commit.
	First uint64
	// Snapshot is the seq at which a snapshot was last asked for.
	Snapshot uint64
	// Fork is the seq of its last fork event. What came before was spent, or failed, in another session.
	Fork  uint64 `json:",omitzero"`
	Turn  turn   `json:",omitzero"`
	Rates rates  `json:",omitempty"`

	// Cells is its charges, summed by quarter, agent and model. Long says that they were too many to keep.
	Cells []charge `json:",omitempty"`
	Long  bool     `json:",omitzero"`
	// Failed says that it has failures, and NeedsKernel that it has work in flight.
	Failed      bool `json:",omitzero"`
	NeedsKernel bool `json:",omitzero"`

	// was is what the indexes and rollups hold of it, before this batch.
	was struct {
		stored, needsKernel bool
		facets              []facet
		share               rollup
	}
	// forking is set from a fork event to the end of its commit.
	forking bool
	// erasing says that this batch has its tombstone.
	erasing bool
	// What this batch adds.
	words    []byte
	charges  []charge
	failures []failure
	quarters []uint64
}

// loadRow returns a session's row, or nil.
func loadRow(db pebble.Reader, id string) (*row, error) {
	var first uint64
	if found, err := get(db, keyFirst(id), &first); err != nil || !found {
		return nil, err
	}
	row := new(row)
	_, err := get(db, key(kindRow, first), row)
	row.was.stored, row.was.needsKernel, row.was.facets, row.was.share = true, row.NeedsKernel, row.facets(), row.share()
	return row, err
}

// record writes commits and the new checkpoint as one batch.
func (r *Recorder) record(commits []sessionlog.Commit) (err error) {
	rows := map[string]*row{}
	for _, commit := range commits {
		id := commit.SessionID
		if rows[id] == nil {
			if rows[id], err = loadRow(r.store, id); err != nil {
				return err
			}
		}
		if rows[id] == nil {
			rows[id] = &row{Summary: protocol.Summary{SessionID: id}, First: commit.Stream}
		}
		if err := r.fold(rows[id], commit); err != nil {
			return err
		}
		r.store.dear = r.store.dear || commit.Stub != nil
	}
	for _, row := range rows {
		r.askForSnapshot(row)
	}
	return r.store.write(rows, commits[len(commits)-1].Stream)
}

func (s *store) write(rows map[string]*row, checkpoint uint64) error {
	if err := s.seal(); err != nil {
		return err
	}
	size := 0
	for _, row := range rows {
		size += len(row.words) + 2<<10
	}
	batch, mark, changes := s.NewBatchWithSize(size), s.mark, rollups{}
	defer batch.Close()
	for _, row := range rows {
		if row.erasing && row.was.stored {
			stale, err := s.erase(batch, row)
			if mark.Stale = append(mark.Stale, stale...); err != nil {
				return err
			}
		}
		if err := errors.Join(row.write(batch), row.writeIndexes(batch)); err != nil {
			return err
		}
		changes.add(row.First, row.was.share, -1)
		changes.add(row.First, row.share(), 1)
		if len(row.words) > 0 {
			mark.Tail.add(row.words)
		}
	}
	if err := changes.write(s, batch); err != nil {
		return err
	}
	if mark.Checkpoint = checkpoint; len(mark.Stale) > 0 {
		s.reading.Lock()
		defer s.reading.Unlock()
	}
	return s.commit(batch, mark)
}

func (row *row) write(batch *pebble.Batch) error {
	id := row.Summary.SessionID
	err, running := set(batch, key(kindRow, row.First), row), keyRunning(protocol.Partition(id), id)
	if !row.was.stored {
		err = errors.Join(err, set(batch, keyFirst(id), row.First))
	}
	if row.NeedsKernel {
		err = errors.Join(err, set(batch, running, row.Last))
	} else if row.was.needsKernel {
		err = errors.Join(err, batch.Delete(running, nil))
	}
	if len(row.words) > 0 {
		err = errors.Join(err, batch.Set(partWords.key(row.First, row.Last), row.words, nil), batch.Set(key(kindPiece, row.Last, row.First), nil, nil))
	}
	if len(row.charges) > 0 {
		err = errors.Join(err, set(batch, partCharges.key(row.First, row.Last), row.charges))
	}
	if len(row.failures) > 0 {
		err = errors.Join(err, set(batch, partFailures.key(row.First, row.Last), row.failures))
	}
	return err
}

func (r *Recorder) fold(row *row, commit sessionlog.Commit) error {
	if commit.Erased() {
		*row = emptied(row)
	}
	summary := &row.Summary
	if row.NeedsKernel, summary.Archive = commit.NeedsKernel(), ""; commit.Archived() {
		summary.Archive = commit.Stub.Archive.File
	}
	if summary.Status, row.Last = commit.Status, commit.Stream; summary.Damage != "" {
		return nil
	}
	// A consumer passes over a message that it cannot read. ReadTo follows the commit's link, and so notices.
	records, err := r.Log.ReadTo(r.ctx, commit, &row.At)
	if damage, ok := errors.AsType[*events.CorruptError](err); ok {
		r.Logger.Error("the log is damaged", "session", damage.SessionID, "seq", damage.Seq, "reason", damage.Reason)
		r.damaged.Inc()
		summary.Damage = damage.Error()
	} else if err != nil && !errors.Is(err, sessionlog.ErrErased) {
		return err
	}
	for i := range records {
		row.add(&records[i].Event)
	}
	return nil
}

// add folds in the session's next event.
func (row *row) add(e *events.Event) {
	if q := quarterOf(e.Time); q != quarterOf(row.Summary.UpdatedAt) {
		row.quarters = append(row.quarters, q)
	}
	summarize(&row.Summary, e)
	row.noteWords(e)
	row.noteCharge(e)
	row.noteFailure(e)
	row.Turn.follow(e)
	row.forking = e.More && (row.forking || e.Seq == row.Fork)
	if turn := &row.Turn; turn.Message != 0 { // a hand-over or a fork may have changed them
		row.Summary.Agents, row.Summary.Models = include(row.Summary.Agents, turn.Agent), include(row.Summary.Models, turn.Model.Plugin)
	}
}

func summarize(s *protocol.Summary, e *events.Event) {
	s.Events, s.UpdatedAt = e.Seq, e.Time
	switch p := e.Payload.(type) {
	case *events.SessionStart:
		s.StartedAt, s.User, s.Labels = e.Time, p.User, p.Labels
		if p.Parent != nil {
			s.Parent = p.Parent.SessionID
		}
	case *events.SessionErased:
		s.StartedAt = e.Time
	case *events.UserMessage:
		if s.Title == "" {
			s.Title = strings.Join(strings.Fields(fmt.Sprintf("%.80s", p.Content)), " ")
		}
	case *events.TurnStart:
		s.Turns, s.Agent = p.Turn, p.Agent
	case *events.Fork:
		s.Parent, s.ForkOf = "", p.SessionID
	case *events.ModelRequest:
		s.Models = include(s.Models, p.Model)
	case *events.ModelResponse:
		s.Models = include(s.Models, p.Model)
	case *events.ToolCall:
		s.Tools = include(s.Tools, p.Name)
	case *events.ToolResult:
		if p.Unknown {
			s.Unknown = append(s.Unknown, e.Cause)
		}
	case *events.ToolSettled:
		s.Unknown = slices.DeleteFunc(s.Unknown, func(seq uint64) bool { return seq == e.Cause })
	}
}

// maxName is the length of the longest plausible name. Models make names up.
const maxName = 128

// include adds a name to a set, unless it is implausible.
func include(names []string, name string) []string {
	if name == "" || len(name) > maxName || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
