package audit

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/pkg/events"
)

// Report is the outcome of verifying some sessions. Each is verified, failed, partial or, given heads, unsigned.
type Report struct {
	Sessions int                    `json:"sessions"`
	Verified int                    `json:"verified"`
	Failed   []*events.CorruptError `json:"failed"`
	Partial  []*recorded.Partial    `json:"partial"`
	// Erased lists the sessions, among those that did not fail, of which only a tombstone is left.
	Erased []Erasure `json:"erased"`
	// Unerased lists the sessions in Expected that still have their content.
	Unerased []string     `json:"unerased"`
	Heads    *HeadsReport `json:"heads,omitzero"`

	// Expected holds the sessions whose erasure was asked for. It is nil if the auditor gave no list.
	Expected map[string]bool `json:"-"`

	ledger *Ledger
	// seen lists the sessions that have heads.
	seen []string
}

// Erasure is what a tombstone says.
type Erasure struct {
	SessionID string    `json:"session_id"`
	Seq       uint64    `json:"seq"`
	Time      time.Time `json:"ts"`
	Actor     string    `json:"actor"`
	// SignedAt is when a signer saw the tombstone. Unlike Time and Actor, a forger cannot choose it.
	SignedAt time.Time `json:"signed_at,omitzero"`
	// Expected says that the auditor's own list has the session. Nothing in the log can show that, since whoever may write to it can forge a tombstone.
	Expected bool `json:"expected"`
	// Unfinished says that the stream or an archive still has some of the session.
	Unfinished bool `json:"unfinished,omitzero"`
}

// HeadsReport says how far the signed heads reach.
type HeadsReport struct {
	Chains   []*Chain `json:"chains"`
	Problems []string `json:"problems"`
	// Unsigned lists the sessions that have no head at all.
	Unsigned []string `json:"unsigned"`
	// NewerEvents counts the events after their session's last head, and NewerSessions the sessions that have any.
	NewerEvents   uint64 `json:"newer_events"`
	NewerSessions int    `json:"newer_sessions"`
	// NewerSince is the time of the oldest of those events.
	NewerSince time.Time `json:"newer_since,omitzero"`
}

// NewReport returns an empty report. With no ledger, sessions are held only to their own chains.
func NewReport(ledger *Ledger) *Report {
	if ledger == nil {
		return &Report{}
	}
	return &Report{ledger: ledger, Heads: &HeadsReport{Chains: ledger.Chains, Problems: ledger.Problems}}
}

// Session is what was read of one session.
type Session struct {
	ID      string
	Records []events.Record
	Damage  *events.CorruptError
	Partial *recorded.Partial
	// Recorded says that it is from an observer's files, so it may go on in one that was not given.
	Recorded bool
	// Remains says that it has a tombstone, and yet more of it is stored.
	Remains bool
}

// Erased reports whether the session reads as a tombstone.
func (s *Session) Erased() bool { return len(s.Records) > 0 && s.Records[0].IsTombstone() }

// CheckHashes is for a session from a file. Reading a stored one checks them already.
func (s *Session) CheckHashes() {
	if len(s.Records) == 0 {
		return
	}
	// What is left of a recording that is damaged too may have gaps.
	verify := events.Verify
	if s.Recorded {
		verify = cmp.Or(s.Partial, &recorded.Partial{}).Verify
	}
	if earlier, ok := errors.AsType[*events.CorruptError](verify(s.Records)); ok && earlier.Seq <= s.Records[len(s.Records)-1].Seq {
		s.Damage = earlier
	}
}

// Add judges a session.
func (r *Report) Add(s Session) (err error) {
	var found Finding
	if r.ledger != nil {
		if found, err = r.ledger.Check(s.ID, s.Records); err != nil {
			return err
		}
	}
	if found.Signed > 0 {
		r.seen = append(r.seen, s.ID)
	}
	if short := found.Short; short != nil && s.Recorded {
		found.Short = nil
		s.Partial = cmp.Or(s.Partial, &recorded.Partial{SessionID: s.ID, Seq: short.Seq, Reason: "the files end before its last signed head: give the later ones too"})
	}
	if r.Expected[s.ID] && len(s.Records) > 0 && (!s.Erased() || s.Remains) {
		r.Unerased = append(r.Unerased, s.ID)
	}
	r.Sessions++
	if damage := cmp.Or(s.Damage, found.Rewritten, found.Short); damage != nil {
		r.Failed = append(r.Failed, damage)
		return nil
	}
	switch {
	case s.Partial != nil:
		r.Partial = append(r.Partial, &recorded.Partial{SessionID: s.ID, Seq: s.Partial.Seq, Reason: s.Partial.Reason}) // less its snapshots
	case r.Heads != nil && found.Signed == 0:
		r.Heads.Unsigned = append(r.Heads.Unsigned, s.ID)
	default:
		r.Verified++
	}
	if n := len(s.Records); n > 0 && s.Records[n-1].IsTombstone() {
		last := &s.Records[n-1]
		erasure := Erasure{SessionID: s.ID, Seq: last.Seq, Time: last.Time, Actor: last.Actor, Expected: r.Expected[s.ID], Unfinished: s.Remains}
		if found.Signed == last.Seq {
			erasure.SignedAt = found.SignedAt
		}
		r.Erased = append(r.Erased, erasure)
	}
	if r.Heads != nil {
		r.Heads.countNewer(s.Records, found.Signed)
	}
	return nil
}

// Unexpected counts the erasures that no list accounts for.
func (r *Report) Unexpected() (count int) {
	for _, erasure := range r.Erased {
		if !erasure.Expected {
			count++
		}
	}
	return count
}

func (h *HeadsReport) countNewer(records []events.Record, signed uint64) {
	for i := range records {
		if e := &records[i]; e.Seq > signed {
			h.NewerSessions, h.NewerEvents = h.NewerSessions+1, h.NewerEvents+uint64(len(records)-i)
			if h.NewerSince.IsZero() || e.Time.Before(h.NewerSince) {
				h.NewerSince = e.Time
			}
			return
		}
	}
}

// AddMissing fails each session that has a signed head and was not added.
func (r *Report) AddMissing() error {
	seen := r.seen
	slices.Sort(seen)
	for _, id := range r.ledger.table.Keys {
		if _, found := slices.BinarySearch(seen, id); found {
			continue
		}
		if err := r.Add(Session{ID: id}); err != nil {
			return err
		}
	}
	return nil
}

// IsSigned reports whether a session has a signed head. It may be called while sessions are added.
func (r *Report) IsSigned(id string) bool {
	if r.ledger == nil {
		return false
	}
	found, _ := r.ledger.heads(id) // Add meets the same error
	return len(found) > 0
}
