package events

// Parent links a child session to the tool call that started it.
type Parent struct {
	SessionID string `json:"session_id"`
	Seq       uint64 `json:"seq"`
	// Depth is 1 for the child of a session that a user started, and Room is how much deeper its own children may go.
	Depth int `json:"depth"`
	Room  int `json:"room"`
	// Budget is the child's share of what the parent had left.
	Budget Spend `json:"budget,omitzero"`
	// Guarded names the tools that had a call with an unknown outcome further up.
	Guarded []string `json:"guarded,omitempty"`
}

// ChildOutcome is what a parent takes over from a child session that has ended.
type ChildOutcome struct {
	Spent Spend `json:"spent"`
	// Guarded names the tools that had a call with an unknown outcome further down.
	Guarded []string `json:"guarded,omitempty"`
}

// ChildHold is the call that a child session waits on. A verdict given to the parent passes down to it.
type ChildHold struct {
	// Seq is the child's approval_requested event.
	Seq       uint64 `json:"seq"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	// Detail is the reason of the policy that holds it.
	Detail string `json:"detail,omitzero"`
}
