package session

import (
	"strings"

	"github.com/reel/reel/pkg/events"
)

const prunedResult = "[This result was removed to save space.]"

// fit returns a compaction as it will be carried out, or nil if it would free nothing.
func (s *State) fit(c events.Compaction) *events.Compaction {
	messages := s.History.Messages
	c.Drop, c.Prune, c.Clip = s.cut(c.Drop), min(max(c.Prune, 0), len(messages)), max(c.Clip, 0)
	if c.Drop == 0 {
		c.Summary = ""
	}
	kept, _ := s.compacted(c)
	c.Freed = s.History.Bytes
	for i := range kept {
		c.Freed -= kept[i].Size()
	}
	if c.Freed <= 0 && len(kept) >= len(messages) {
		return nil
	}
	return &c
}

// cut moves a cut to where the rest is a valid conversation: the start of a turn or, within
// the turn in progress, of a step. It moves forward if it can, so that enough is dropped.
func (s *State) cut(at int) int {
	messages := s.History.Messages
	at = min(max(at, 0), len(messages)-1)
	starts := func(i int) bool {
		return messages[i].Role == events.RoleUser || i > s.Turn.Question && messages[i].Role == events.RoleAssistant
	}
	for i := at; i < len(messages); i++ {
		if starts(i) {
			return i
		}
	}
	for at > 0 && !starts(at) {
		at--
	}
	return at
}

// compacted returns the conversation after a compaction, and where the turn's message is in it.
func (s *State) compacted(c events.Compaction) (kept []events.Message, question int) {
	messages, drop := s.History.Messages, s.cut(c.Drop)
	kept = make([]events.Message, 0, len(messages)-drop+2)
	if c.Summary != "" {
		kept = append(kept, events.Message{Role: events.RoleUser, Content: "[A summary of the conversation so far]\n" + c.Summary})
	}
	if question = len(kept) + s.Turn.Question - drop; s.Turn.Question < drop {
		question, kept = len(kept), append(kept, messages[s.Turn.Question])
	}
	for i, m := range messages[drop:] {
		switch {
		case m.Role != events.RoleTool:
		case drop+i < c.Prune && m.Size() > (&events.Message{Content: prunedResult}).Size():
			m.Content, m.Images = prunedResult, nil
		case c.Clip > 0 && m.Size() > (&events.Message{}).Size()+c.Clip+clipNote:
			m.Content, m.Images = clip(m.Content, c.Clip), nil
		}
		kept = append(kept, m)
	}
	return kept, question
}

// clipNote is room for the note that ends a clipped result, so that it is not clipped again.
const clipNote = 100

func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(size, len(text))], "") + "\n[The rest of this result was cut to save space.]"
}

func (s *State) compact(c events.Compaction) {
	kept, question := s.compacted(c)
	s.History, s.Turn.Question = History{Compactions: s.History.Compactions + 1}, question
	s.History.addAll(kept)
}
