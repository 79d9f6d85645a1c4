package protocol

import (
	"cmp"
	"slices"
	"time"

	"github.com/reel/reel/pkg/events"
)

// ReplayReport says how a replay of some sessions went.
type ReplayReport struct {
	// Candidate names the config of a backtest.
	Candidate string       `json:"candidate,omitzero"`
	Sessions  int          `json:"sessions"`
	Identical int          `json:"identical"`
	Diverged  []Divergence `json:"diverged"`
	Live      *LiveReport  `json:"live,omitzero"`
}

// Add counts one session, with its first divergence or nil.
func (r *ReplayReport) Add(d *Divergence) {
	if r.Sessions++; d == nil {
		r.Identical++
	} else {
		r.Diverged = append(r.Diverged, *d)
	}
}

// Groups returns the divergences by cause, the gravest kind first and then the most common.
func (r *ReplayReport) Groups() (groups [][]Divergence) {
	index := map[[2]string]int{}
	for _, d := range r.Diverged {
		key := [2]string{string(d.Kind), cmp.Or(d.Cause, d.Reason)}
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], d)
	}
	slices.SortStableFunc(groups, func(a, b []Divergence) int {
		return cmp.Or(slices.Index(DivergenceKinds, a[0].Kind)-slices.Index(DivergenceKinds, b[0].Kind), len(b)-len(a))
	})
	return groups
}

// Divergence is the first place where a replay and its recording part.
type Divergence struct {
	SessionID string         `json:"session_id"`
	Seq       uint64         `json:"seq"`
	Kind      DivergenceKind `json:"kind"`
	Reason    string         `json:"reason"`
	// Cause is the part of a backtest's reason that sessions have in common.
	Cause string `json:"cause,omitzero"`
	// Recorded and Decided show the two sides, shortened.
	Recorded string `json:"recorded,omitzero"`
	Decided  string `json:"decided,omitzero"`
}

// Damaged returns the divergence of a log that cannot be read on.
func Damaged(damage *events.CorruptError) *Divergence {
	return &Divergence{SessionID: damage.SessionID, Seq: damage.Seq, Kind: DivergedDamaged, Reason: damage.Reason}
}

// DivergenceKind classifies a Divergence.
type DivergenceKind string

// The kinds of divergence.
const (
	DivergedDamaged      DivergenceKind = "damaged"      // the log has a gap or an unreadable event
	DivergedMissing      DivergenceKind = "missing"      // the log ends before an answer or a decision
	DivergedDecision     DivergenceKind = "decision"     // a call, a verdict or an ending changes
	DivergedUndetermined DivergenceKind = "undetermined" // the candidate asks something that nobody can answer
	DivergedInput        DivergenceKind = "input"        // only what the model would see changes
)

// DivergenceKinds lists the kinds, the gravest first.
var DivergenceKinds = []DivergenceKind{DivergedDamaged, DivergedMissing, DivergedDecision, DivergedUndetermined, DivergedInput}

// LiveReport compares a candidate's real answers with the recorded ones.
type LiveReport struct {
	// Steps counts the requests that were asked again, and ChangedCalls those whose tool calls differ.
	Steps        int `json:"steps"`
	ChangedCalls int `json:"changed_calls"`
	// Similarity is the mean share of words that a final reply has in common with the recorded one.
	Similarity float64    `json:"similarity"`
	Recorded   LiveTotals `json:"recorded"`
	Candidate  LiveTotals `json:"candidate"`
	// Capped says that the spending cap stopped it early.
	Capped bool `json:"capped"`
}

// LiveTotals sums one side's model calls.
type LiveTotals struct {
	Calls   int          `json:"calls"`
	Usage   events.Usage `json:"usage"`
	Cost    float64      `json:"cost"`
	Seconds float64      `json:"seconds"`
}

// Add counts one call.
func (t *LiveTotals) Add(usage events.Usage, price *events.Price, took time.Duration) {
	t.Usage.Add(usage)
	t.Calls, t.Cost, t.Seconds = t.Calls+1, t.Cost+price.Of(usage), t.Seconds+took.Seconds()
}
