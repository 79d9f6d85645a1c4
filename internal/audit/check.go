package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Finding is how a session compares with its signed heads.
type Finding struct {
	// Signed is the last seq that has a head, or 0, and SignedAt when that was signed.
	Signed   uint64
	SignedAt time.Time
	// Rewritten says that the session contradicts a head, and Short that it ends before one.
	Rewritten, Short *events.CorruptError
}

// Check compares a session's events, whose own hashes the caller verifies, with every head that was signed for it.
// They may have gaps, and there may be none.
func (l *Ledger) Check(id string, records []events.Record) (found Finding, _ error) {
	all, err := l.heads(id)
	if err != nil || len(all) == 0 {
		return found, err
	}
	all = withoutReplacedTombstones(all, records)
	latest := &all[len(all)-1]
	found.Signed, found.SignedAt = latest.Seq, latest.time()

	var vouched uint64
	for i := range all {
		head := &all[i]
		hash, known := hashAt(records, head.Seq)
		switch {
		case known && hashBytes(hash) != head.Hash:
			found.Rewritten = damage(id, min(vouched+1, head.Seq), "it was rewritten: seq %d does not have the hash that was signed at %s", head.Seq, head.when())
		case i > 0 && all[i-1].Seq == head.Seq && all[i-1].Hash != head.Hash:
			found.Rewritten = damage(id, head.Seq, "it was rewritten: one hash was signed for it at %s, and another at %s", all[i-1].when(), head.when())
		case known:
			vouched = head.Seq
		}
		if found.Rewritten != nil {
			return found, nil
		}
	}

	var end uint64
	if len(records) > 0 {
		end = records[len(records)-1].Seq
	}
	switch {
	case end >= latest.Seq:
	case end == 0:
		found.Short = damage(id, 1, "the whole session is missing, and seq %d was signed at %s", latest.Seq, latest.when())
	case latest.Erased:
		found.Short = damage(id, end+1, "this is a copy from before its erasure, which was signed at %s", latest.when())
	default:
		found.Short = damage(id, end+1, "it is cut short: it ends at seq %d, and seq %d was signed at %s", end, latest.Seq, latest.when())
	}
	return found, nil
}

// withoutReplacedTombstones leaves out a session's other tombstones if its present one is signed, as after a restore and a second erasure.
func withoutReplacedTombstones(all []signed, records []events.Record) []signed {
	if len(records) == 0 || !records[0].IsTombstone() {
		return all
	}
	present := hashBytes(records[0].Hash)
	if !slices.ContainsFunc(all, func(head signed) bool { return head.Hash == present }) {
		return all
	}
	return slices.DeleteFunc(all, func(head signed) bool { return head.Erased && head.Seq == records[0].Seq && head.Hash != present })
}

// hashAt returns the hash that the records give to a seq. A tombstone also names that of the event before it.
func hashAt(records []events.Record, seq uint64) (hash string, known bool) {
	at, known := slices.BinarySearchFunc(records, seq, func(r events.Record, seq uint64) int { return cmp.Compare(r.Seq, seq) })
	if known {
		return records[at].Hash, true
	}
	if at < len(records) && records[at].Seq == seq+1 {
		if tombstone, ok := records[at].Payload.(*events.SessionErased); ok {
			return tombstone.Previous, true
		}
	}
	return "", false
}

func damage(id string, seq uint64, format string, args ...any) *events.CorruptError {
	return &events.CorruptError{SessionID: id, Seq: seq, Reason: fmt.Sprintf(format, args...)}
}
