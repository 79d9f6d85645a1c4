package events

import (
	"encoding/json/jsontext"
	"maps"
	"reflect"
	"slices"
)

// Type names a kind of event.
type Type string

// Payload is the typed body of an event. Each core type has a struct of the same name.
type Payload interface{ Type() Type }

// The core event types.
const (
	TypeSessionStart      Type = "session_start"
	TypeAgentDefined      Type = "agent_defined"
	TypeUserMessage       Type = "user_message"
	TypeTurnStart         Type = "turn_start"
	TypeModelRequest      Type = "model_request"
	TypeModelResponse     Type = "model_response"
	TypeModelError        Type = "model_error"
	TypeAttemptFailed     Type = "attempt_failed"
	TypeRetry             Type = "retry"
	TypeToolCall          Type = "tool_call"
	TypeApprovalRequested Type = "approval_requested"
	TypeApproval          Type = "approval"
	TypeToolStarted       Type = "tool_started"
	TypeToolResult        Type = "tool_result"
	TypeToolSettled       Type = "tool_settled"
	TypeCapabilityCall    Type = "capability_call"
	TypeCapabilityResult  Type = "capability_result"
	TypeModelPartial      Type = "model_partial"
	TypeHookDecision      Type = "hook_decision"
	TypeStrategyStep      Type = "strategy_step"
	TypeSteer             Type = "steer"
	TypeTimer             Type = "timer"
	TypeFeedback          Type = "feedback"
	TypeFork              Type = "fork"
	TypeModelRebound      Type = "model_rebound"
	TypeNote              Type = "note"
	TypeCancel            Type = "cancel"
	TypeTurnEnd           Type = "turn_end"
	TypeSessionErased     Type = "session_erased"
)

func (*SessionStart) Type() Type      { return TypeSessionStart }
func (*Agent) Type() Type             { return TypeAgentDefined }
func (*UserMessage) Type() Type       { return TypeUserMessage }
func (*TurnStart) Type() Type         { return TypeTurnStart }
func (*ModelRequest) Type() Type      { return TypeModelRequest }
func (*ModelResponse) Type() Type     { return TypeModelResponse }
func (*ModelError) Type() Type        { return TypeModelError }
func (*AttemptFailed) Type() Type     { return TypeAttemptFailed }
func (*Retry) Type() Type             { return TypeRetry }
func (*ToolCall) Type() Type          { return TypeToolCall }
func (*ApprovalRequested) Type() Type { return TypeApprovalRequested }
func (*Approval) Type() Type          { return TypeApproval }
func (*ToolStarted) Type() Type       { return TypeToolStarted }
func (*ToolResult) Type() Type        { return TypeToolResult }
func (*ToolSettled) Type() Type       { return TypeToolSettled }
func (*CapabilityCall) Type() Type    { return TypeCapabilityCall }
func (*CapabilityResult) Type() Type  { return TypeCapabilityResult }
func (*ModelPartial) Type() Type      { return TypeModelPartial }
func (*HookDecision) Type() Type      { return TypeHookDecision }
func (*Step) Type() Type              { return TypeStrategyStep }
func (*Steer) Type() Type             { return TypeSteer }
func (*Timer) Type() Type             { return TypeTimer }
func (*Feedback) Type() Type          { return TypeFeedback }
func (*Fork) Type() Type              { return TypeFork }
func (*ModelRebound) Type() Type      { return TypeModelRebound }
func (*Note) Type() Type              { return TypeNote }
func (*Cancel) Type() Type            { return TypeCancel }
func (*TurnEnd) Type() Type           { return TypeTurnEnd }
func (*SessionErased) Type() Type     { return TypeSessionErased }

var core = byType(
	&SessionStart{}, &Agent{}, &UserMessage{}, &TurnStart{},
	&ModelRequest{}, &ModelResponse{}, &ModelError{}, &AttemptFailed{}, &Retry{},
	&ToolCall{}, &ApprovalRequested{}, &Approval{}, &ToolStarted{}, &ToolResult{}, &ToolSettled{},
	&CapabilityCall{}, &CapabilityResult{}, &HookDecision{}, &Step{},
	&ModelPartial{}, &Steer{}, &Timer{}, &Feedback{}, &Fork{}, &ModelRebound{}, &Note{}, &Cancel{}, &TurnEnd{},
	&SessionErased{},
)

func byType(payloads ...Payload) map[Type]Payload {
	index := make(map[Type]Payload, len(payloads))
	for _, p := range payloads {
		index[p.Type()] = p
	}
	return index
}

// Types lists the core event types in alphabetical order.
func Types() []Type { return slices.Sorted(maps.Keys(core)) }

// Payload returns the Go type of a core event's payload.
func (t Type) Payload() reflect.Type { return reflect.TypeOf(core[t]) }

// Custom is an event of a type that this version does not define, such as a plugin's own.
// It is stored as ignorable, and never changes a decision.
type Custom struct {
	Name Type
	Data jsontext.Value
}

// Type returns the event's own type name.
func (c *Custom) Type() Type { return c.Name }

// MarshalJSON stores the data alone, since the name is in the envelope.
func (c *Custom) MarshalJSON() ([]byte, error) { return c.Data.MarshalJSON() }
