package events

// SessionStart is the first event of every session.
type SessionStart struct {
	// Seed is the session's only source of randomness, as 32 hex digits.
	Seed   string            `json:"seed"`
	User   string            `json:"user,omitzero"`
	Labels map[string]string `json:"labels,omitempty"`
	Extra  Provenance        `json:"extra"`
	// Origin is set in a fork: the session that its line of forks began with.
	Origin string `json:"origin,omitzero"`
	// Parent is set for a child session.
	Parent *Parent `json:"parent,omitzero"`
	// Prior is set if the caller brought a conversation along.
	Prior *Prior `json:"prior,omitzero"`
}

// Prior is the part of a conversation that took place before its session, as the caller tells it.
type Prior struct {
	// System follows the agent's system prompt.
	System   string    `json:"system,omitzero"`
	Messages []Message `json:"messages,omitempty"`
}

// Provenance says which code started a session, and where.
type Provenance struct {
	Reel        string `json:"reel"`
	Environment string `json:"environment,omitzero"`
	// Plugins maps each of the agent's plugin instances to its "factory@version".
	Plugins map[string]string `json:"plugins,omitempty"`
}

// UserMessage is a message to the agent. It is logged on arrival, even if it has to queue.
type UserMessage struct {
	Content string  `json:"content"`
	Images  []Image `json:"images,omitempty"`
	// Steps holds the tool calls and results that the caller has already had in answer to it.
	Steps []Message `json:"steps,omitempty"`
	// Mode says what it does to a turn in progress. By default it waits for a turn of its own.
	Mode Mode `json:"mode,omitzero"`
	// Key identifies the request that brought it, so that a repeat adds nothing.
	Key string `json:"key"`
	// Traceparent is the W3C trace context that the turn continues.
	Traceparent string `json:"traceparent,omitzero"`
}

// Mode is what a message does to a turn in progress.
type Mode string

// The modes. Only the middle two are logged.
const (
	ModeQueue     Mode = "queue"
	ModeSteer     Mode = "steer"     // it joins the turn before the next model request
	ModeInterrupt Mode = "interrupt" // it cancels the turn, and goes next
	ModeReject    Mode = "reject"    // it is refused
)

// Steer adds the user message named by its cause to the turn in progress.
type Steer struct{}

// Timer says that a deadline has come: an approval's, or the turn's.
type Timer struct{}

// Feedback is a person's opinion of the event named by its cause. It changes no decision.
type Feedback struct {
	// Rating runs from -1, bad, to 1, good.
	Rating  *float64 `json:"rating,omitzero"`
	Comment string   `json:"comment,omitzero"`
	// Correction is what the reply should have been.
	Correction string `json:"correction,omitzero"`
	Key        string `json:"key"`
}

// TurnStart opens the turn that answers the user message named by its cause.
type TurnStart struct {
	Turn  int    `json:"turn"`
	Agent string `json:"agent"`
}

// Note is text that the runtime adds to the conversation, in the user's role.
type Note struct {
	Content string `json:"content"`
}

// Cancel asks for the running turn to end.
type Cancel struct {
	Key string `json:"key"`
}

// TurnEnd closes a turn.
type TurnEnd struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitzero"`
	Usage  Usage  `json:"usage"`
	// Cost is by the configured prices, and includes child sessions.
	Cost float64 `json:"cost,omitzero"`
	// Digest covers the conversation so far, so that replay notices a changed last reply.
	Digest string `json:"digest"`
}

// Status is the state of a turn.
type Status string

// The states of a turn. All but the first two are final.
const (
	Running   Status = "running"
	Waiting   Status = "waiting" // for a person
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Erased    Status = "erased" // with its whole session
)
