package events

import "encoding/json/jsontext"

// Hook is a plugin that an agent consults at some points of a turn.
type Hook struct {
	// Name is the instance's name in the config.
	Name   string  `json:"name"`
	Points []Point `json:"points"`
	// A pure hook has Use and Settings, and runs in the kernel. Any other has a Worker.
	Use      string         `json:"use,omitzero"`
	Settings jsontext.Value `json:"settings,omitzero"`
	Worker   *Binding       `json:"worker,omitzero"`
}

// Point is a place in a turn where a plugin is consulted.
type Point string

// The points for hooks.
const (
	PointTurn    Point = "turn"    // before the turn's first model request
	PointStep    Point = "step"    // before every model request
	PointCall    Point = "call"    // before a valid tool call runs
	PointResult  Point = "result"  // before the model sees a tool's result
	PointFailure Point = "failure" // after a model request has failed for good
	PointReply   Point = "reply"   // before the turn completes
)

// Points lists the points for hooks.
var Points = []Point{PointTurn, PointStep, PointCall, PointResult, PointFailure, PointReply}

// The points at which the runtime consults other plugins.
const (
	PointStrategy Point = "strategy"
	PointProbe    Point = "probe" // a tool is asked what became of a call
)

// Consult says whose question a request is: the strategy's, or a hook's at a point.
type Consult struct {
	Point Point  `json:"point,omitzero"`
	Hook  string `json:"hook,omitzero"`
}

// HookDecision is what a hook decided. One that had no effect is not logged.
// Its cause is the tool call, at the points that have one.
type HookDecision struct {
	Consult
	Advice
}

// Advice is a hook's answer. Its zero value changes nothing. Members that do not fit the point are an error.
type Advice struct {
	// Reason names the rule that applied. The model sees it for a denial, and the user for a failed turn.
	Reason string `json:"reason,omitzero"`
	// Memo is handed back to the hook for the rest of the turn.
	Memo string `json:"memo,omitzero"`

	// At the point "call".
	Verdict Verdict `json:"verdict,omitzero"`
	// Arguments replaces the call's. It must fit the tool's schema too.
	Arguments string `json:"arguments,omitzero"`
	// Expires limits how long the call may wait for a person.
	Expires Duration `json:"expires,omitzero"`

	// At the point "result": what the model sees in its place.
	Content *string `json:"content,omitzero"`
	// Withheld, with Content, keeps the result's images from the model too.
	Withheld bool `json:"withheld,omitzero"`

	// At every other point. Ask has a model answer a question, and the hook is then consulted again.
	Ask *Question `json:"ask,omitzero"`
	// Stop ends the turn as completed or failed.
	Stop Status `json:"stop,omitzero"`
	// Section is the hook's part of the system prompt. It stays until the hook gives another.
	Section *string `json:"section,omitzero"`
	// Note is added to the conversation. At the point "reply", the model is then asked again.
	Note string `json:"note,omitzero"`
	// Tools, unless nil, names those that the model is shown for the rest of the turn.
	Tools []string `json:"tools,omitzero"`
	// Model takes over the turn, and Compact shrinks the conversation. At the point "failure", either one retries the request.
	Model   string      `json:"model,omitzero"`
	Compact *Compaction `json:"compact,omitzero"`
}

// Verdict is a policy's word on a tool call. A denial is final; otherwise later hooks have their say too.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
	Ask   Verdict = "ask" // a person
)

// Compaction shrinks the conversation for good. The log keeps what it drops.
type Compaction struct {
	// Drop is how many of the oldest messages go. The runtime moves the cut so that it never parts
	// a call from its result, and keeps the message that the turn answers.
	Drop int `json:"drop,omitzero"`
	// Summary takes their place.
	Summary string `json:"summary,omitzero"`
	// Prune blanks the tool results among this many of the oldest messages.
	Prune int `json:"prune,omitzero"`
	// Clip cuts every tool result to this many bytes.
	Clip int `json:"clip,omitzero"`
	// Freed is the bytes that went. The runtime fills it in.
	Freed int `json:"freed,omitzero"`
}

// Question is put to a model by a strategy or hook. It stands alone, and neither it nor its answer joins the conversation.
type Question struct {
	// Model defaults to the turn's.
	Model  string `json:"model,omitzero"`
	System string `json:"system,omitzero"`
	Text   string `json:"text"`
}

// Step is a strategy's decision. It is logged as strategy_step if the events that follow would not tell all of it.
type Step struct {
	Action Action `json:"action"`
	// Error, with EndTurn, fails the turn.
	Error string `json:"error,omitzero"`
	// Note, with AskModel, is added to the conversation first.
	Note string `json:"note,omitzero"`
	// Model takes over the turn.
	Model string `json:"model,omitzero"`
	// Question goes with AskAside, and Agent with HandOver.
	Question *Question `json:"question,omitzero"`
	Agent    string    `json:"agent,omitzero"`
	// Memo is handed back to the strategy for the rest of the turn.
	Memo string `json:"memo,omitzero"`
}

// Action is what a turn does next.
type Action string

// The actions open to a strategy.
const (
	AskModel Action = "ask_model" // send the conversation to the model
	RunTools Action = "run_tools" // run the calls of the latest response
	EndTurn  Action = "end_turn"
	AskAside Action = "ask_aside" // have a model answer a question, and be consulted again
	HandOver Action = "hand_over" // give the rest of the turn to another agent
)
