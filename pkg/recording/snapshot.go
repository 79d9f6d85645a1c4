package recording

import (
	"encoding/json/v2"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Snapshot is what a run of one session's events amounts to, for a person to read. No session can be resumed from it.
type Snapshot struct {
	// From and Through are the first and the last seq of the run.
	From    uint64 `json:"from"`
	Through uint64 `json:"through"`
	// Time and Hash are the last event's, so the event after it can be verified.
	Time time.Time `json:"ts"`
	Hash string    `json:"hash"`

	User  string `json:"user,omitzero"`
	Agent string `json:"agent,omitzero"`
	// Turns counts the turns that ended. Status is the last one's, and Usage and Cost are their sums.
	Turns  int           `json:"turns"`
	Status events.Status `json:"status,omitzero"`
	Usage  events.Usage  `json:"usage"`
	Cost   float64       `json:"cost,omitzero"`
	// Calls counts the calls of each tool.
	Calls map[string]int `json:"calls,omitempty"`
	// Messages is the text of the user's messages and the models' responses.
	Messages []events.Message `json:"messages"`
}

// Add extends the run by the event that follows it.
func (s *Snapshot) Add(e *events.Event) {
	if s.From == 0 {
		s.From = e.Seq
	}
	s.Through, s.Time, s.Hash = e.Seq, e.Time, e.Hash
	switch p := e.Payload.(type) {
	case *events.SessionStart:
		s.User = p.User
	case *events.TurnStart:
		s.Agent = p.Agent
	case *events.UserMessage:
		s.Messages = append(s.Messages, events.Message{Role: events.RoleUser, Content: p.Content})
	case *events.ModelResponse:
		if p.Text != "" {
			s.Messages = append(s.Messages, events.Message{Role: events.RoleAssistant, Content: p.Text})
		}
	case *events.ToolCall:
		if s.Calls == nil {
			s.Calls = map[string]int{}
		}
		s.Calls[p.Name]++
	case *events.TurnEnd:
		s.Turns, s.Status, s.Cost = s.Turns+1, p.Status, s.Cost+p.Cost
		s.Usage.Add(p.Usage)
	}
}

// storedSnapshot begins as an event does, so that a filter by session finds both.
type storedSnapshot struct {
	V         int       `json:"v"`
	SessionID string    `json:"session_id"`
	Snapshot  *Snapshot `json:"snapshot"`
}

// Line returns the snapshot as a line of a file.
func (s *Snapshot) Line(sessionID string) ([]byte, error) {
	return json.Marshal(storedSnapshot{events.Version, sessionID, s}, json.Deterministic(true))
}
