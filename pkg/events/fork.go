package events

// Fork marks where a session parts from another. The events before it are copies of that one's.
type Fork struct {
	// SessionID and Seq name the event that it was forked at.
	SessionID string `json:"session_id"`
	Seq       uint64 `json:"seq"`
	// Seed takes the place of the session's, so that no call shares a key with one of the parent's.
	Seed string `json:"seed"`
	// Agent takes over at once, in the turn in progress too.
	Agent *Agent `json:"agent"`
	// Answers holds what the parent's tools went on to answer. Each is used once, by the first call that is the same.
	Answers []RecordedAnswer `json:"answers,omitempty"`
	// LiveTools lets a call with no such answer run. Otherwise it fails the turn.
	LiveTools bool `json:"live_tools,omitzero"`
}

// RecordedAnswer is a tool's answer to a call.
type RecordedAnswer struct {
	Tool      string     `json:"tool"`
	Arguments string     `json:"arguments"`
	Result    ToolResult `json:"result"`
}
