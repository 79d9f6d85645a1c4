package protocol

// ReplayReport says how a replay of some sessions went.
type ReplayReport struct {
	Sessions  int          `json:"sessions"`
	Identical int          `json:"identical"`
	Diverged  []Divergence `json:"diverged"`
}

// Add counts one session, with its first divergence or nil.
func (r *ReplayReport) Add(d *Divergence) {
	if r.Sessions++; d == nil {
		r.Identical++
	} else {
		r.Diverged = append(r.Diverged, *d)
	}
}

// Divergence is the first place where a replay and its recording part.
type Divergence struct {
	SessionID string         `json:"session_id"`
	Seq       uint64         `json:"seq"`
	Kind      DivergenceKind `json:"kind"`
	Reason    string         `json:"reason"`
	// Recorded and Decided show the two sides, shortened.
	Recorded string `json:"recorded,omitzero"`
	Decided  string `json:"decided,omitzero"`
}

// DivergenceKind classifies a Divergence.
type DivergenceKind string

// The kinds of divergence.
const (
	DivergedDecision DivergenceKind = "decision" // a call, a verdict or an ending changes
	DivergedInput    DivergenceKind = "input"    // what the model would see changes
	DivergedMissing  DivergenceKind = "missing"  // the log ends before an answer or a decision
	DivergedDamaged  DivergenceKind = "damaged"  // the log has a gap or an unreadable event
)
