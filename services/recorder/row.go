package recorder

import (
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
