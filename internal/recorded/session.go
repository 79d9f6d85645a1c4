package recorded

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/recording"
)

// Partial says that recordings hold only part of a session, as their tier or their dates explain. It is not damage.
type Partial struct {
	SessionID string `json:"session_id"`
	// Seq is the first event that they lack.
	Seq    uint64 `json:"seq"`
	Reason string `json:"reason"`
	// Snapshots stand for some of what they lack.
	Snapshots []recording.Entry `json:"-"`
}

func (p *Partial) Error() string {
	return fmt.Sprintf("session %s is only partly recorded: %s", p.SessionID, p.Reason)
}

// Verify checks the hash of each event whose predecessor's hash is known, and returns an *events.CorruptError for one that is wrong.
func (p *Partial) Verify(records []events.Record) error {
	before := map[uint64]string{1: ""}
	for _, snapshot := range p.Snapshots {
		before[snapshot.Seq+1] = snapshot.Hash
	}
	for i := range records {
		r := &records[i]
		if hash, known := before[r.Seq]; known {
			head := events.Head{Seq: r.Seq - 1, Hash: hash}
			if err := head.Advance(r); err != nil {
				return err
			}
		}
		before[r.Seq+1] = r.Hash
	}
	return nil
}

// entry is a line, with the first and the last part that has it.
type entry struct {
	recording.Entry
	first, last int
}

// Events implements Log.
func (r *Recordings) Events(id string) (records []events.Record, _ error) {
	partial := &Partial{SessionID: id}
	entries, unreadable, err := r.read(partial)
	if err != nil {
		return nil, err
	}
	if n := len(entries); n > 0 && entries[n-1].IsTombstone() && unreadable == nil {
		return []events.Record{entries[n-1].Record}, nil
	}
	lack := func(seq uint64, near *entry, otherwise string) {
		if tier := r.parts[near.first].tier; len(tier.Types) > 0 || tier.Tail > 0 && len(partial.Snapshots) > 0 {
			otherwise = "the files keep " + tier.String()
		}
		if partial.Seq == 0 {
			partial.Seq, partial.Reason = seq, otherwise
		}
	}
	last := &entry{first: -1, last: -1}
	for i := range entries {
		e := &entries[i]
		if err := events.CheckSeq(last.Seq, &e.Event); err != nil {
			// A file holds an unbroken stretch of the log, so only its tier can explain a gap inside it.
			if e.Seq == last.Seq || e.first == last.last && !r.parts[e.first].tier.Thins() {
				return records, cmp.Or(unreadable, err)
			}
			lack(last.Seq+1, e, fmt.Sprintf("seq %d to %d are not in these files: give those of the other days too", last.Seq+1, e.Seq-1))
		}
		records, last = append(records, e.Record), e
	}
	switch n := len(partial.Snapshots); {
	case unreadable != nil:
		return records, unreadable
	case n > 0 && partial.Snapshots[n-1].Seq > last.Seq:
		partial.Seq, partial.Reason = cmp.Or(partial.Seq, last.Seq+1), "the files keep only a snapshot of its end"
	case last.More || len(r.parts[last.first].tier.Types) > 0:
		lack(last.Seq+1, last, fmt.Sprintf("seq %d was committed with the next event, which is not in these files", last.Seq))
	}
	if partial.Seq == 0 {
		return records, nil
	}
	return records, partial
}

// read returns a session's events in order and once each, and puts its snapshots in partial.
// If a line cannot be read, it returns the events that came before it, and the damage.
func (r *Recordings) read(partial *Partial) (entries []entry, unreadable, err error) {
	if err := r.finish(); err != nil {
		return nil, nil, err
	}
	data, err := r.table.Get(partial.SessionID)
	if err != nil {
		return nil, nil, err
	}
	next := func() int {
		n, size := binary.Uvarint(data)
		data = data[size:]
		return int(n)
	}
	for through := uint64(0); len(data) > 0; {
		part, number, size := next(), next(), next()
		text := data[:size]
		data = data[size:]
		e, err := recording.Decode(bytes.TrimSpace(text))
		if err != nil {
			reason := fmt.Sprintf("line %d of %s cannot be read: %v", number, r.parts[part].path, err)
			unreadable = &events.CorruptError{SessionID: partial.SessionID, Seq: through + 1, Reason: reason}
			break
		}
		if through = max(through, e.Seq); e.Snapshot != nil {
			partial.Snapshots = append(partial.Snapshots, e)
		} else {
			entries = append(entries, entry{e, part, part})
		}
	}
	slices.SortStableFunc(partial.Snapshots, func(a, b recording.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Seq, b.Seq) })
	once := entries[:0]
	for _, e := range entries {
		if n := len(once); n > 0 && bytes.Equal(once[n-1].Line, e.Line) {
			once[n-1].last = e.last
		} else {
			once = append(once, e)
		}
	}
	return once, unreadable, nil
}
