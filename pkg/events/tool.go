package events

import "time"

// ToolCall opens one call from the model response named by its cause. Its seq identifies the call.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	// Child is the id of the session that it runs as, if the tool is an agent.
	Child string `json:"child,omitzero"`
}

// ApprovalRequested holds the call named by its cause until a person decides.
type ApprovalRequested struct {
	Reason HoldReason `json:"reason"`
	// Detail is the policy's own reason.
	Detail string `json:"detail,omitzero"`
	// ExpiresAt is when the call is denied, if nobody has decided.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Child is set with HoldChild. The event is then an input, which comes from the child session.
	Child *ChildHold `json:"child,omitzero"`
}

// HoldReason says why a call waits.
type HoldReason string

// The reasons for a call to wait.
const (
	// HoldListed means that the agent lists the tool under approve.
	HoldListed HoldReason = "approve"
	// HoldUnknown means that an earlier call of the tool has an unknown outcome.
	HoldUnknown HoldReason = "unknown_outcome"
	// HoldPolicy means that a hook asked for a person.
	HoldPolicy HoldReason = "policy"
	// HoldChild means that the call's child session waits.
	HoldChild HoldReason = "child"
)

// Approval is a person's verdict on a held call. The envelope's actor says whose.
type Approval struct {
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitzero"`
	Key      string `json:"key"`
}

// ToolStarted is a worker's claim on an unsafe call, committed before the tool runs.
type ToolStarted struct {
	// Nonce identifies the delivery. No other is ever granted the call.
	Nonce string `json:"nonce"`
}

// ToolResult closes a call. It is an input if the tool answered, and a decision if the runtime did.
type ToolResult struct {
	Content string  `json:"content"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"is_error,omitzero"`
	// Child is set if the call was a child session.
	Child *ChildOutcome `json:"child,omitzero"`
	// Unknown says that the call started and nobody knows whether it took effect.
	Unknown bool `json:"unknown,omitzero"`
	// Recorded says that a fork gave it, from its parent's record, in place of running the tool.
	Recorded bool `json:"recorded,omitzero"`
	// Settles lists the tool_settled events that this result reports in place of running the tool.
	Settles []uint64 `json:"settles,omitempty"`
	Run
}

// ToolSettled says what became of the call named by its cause, whose outcome was unknown.
type ToolSettled struct {
	// Failed says that the call did not succeed.
	Failed  bool   `json:"failed,omitzero"`
	Content string `json:"content,omitzero"`
	// Key is set if a person or a probe settled it, and empty for a late result.
	Key string `json:"key,omitzero"`
}
