package completions

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Stream turns the updates of a session's first turn into chunks. The format cannot take text back, so
// it knows what its client has, and sends only what continues that: after a retried attempt as after a reconnection.
type Stream struct {
	head            Head
	text, reasoning strand
	// open is the request whose response is part of the answer, if there is one.
	open uint64
	// drafts says that a response may yet be rejected, so only the turn's reply is sent.
	drafts         bool
	begun, resumed bool
	// closed is the last of the closing chunks that the client has. They add no text, so it tells their ids apart.
	closed closing
}

// closing is a chunk that follows the text, as the suffix of its id.
type closing string

const finishChunk, usageChunk closing = ".finish", ".usage"

// NewStream starts the stream of a session.
func NewStream(session, agent string) *Stream {
	return &Stream{head: newHead("chat.completion.chunk", session, agent)}
}

const idFormat = "%s %d-%x %d-%x"

// ID says all that another gateway needs to go on from here.
func (s *Stream) ID() string {
	id := fmt.Sprintf(idFormat, s.head.SessionID, s.text.sent, s.text.sum, s.reasoning.sent, s.reasoning.sum)
	return strings.ReplaceAll(id, " ", ".") + string(s.closed)
}

// Resume starts a stream after the chunk with that id.
func Resume(id, agent string) (*Stream, error) {
	var session string
	var text, reasoning strand
	_, err := fmt.Sscanf(strings.ReplaceAll(id, ".", " "), idFormat, &session, &text.sent, &text.sum, &reasoning.sent, &reasoning.sum)
	s := NewStream(session, agent)
	for _, closed := range []closing{finishChunk, usageChunk} {
		if strings.HasSuffix(id, string(closed)) {
			s.closed = closed
		}
	}
	if s.text, s.reasoning, s.begun, s.resumed = text, reasoning, true, true; err != nil || s.ID() != id || min(text.sent, reasoning.sent) < 0 {
		return nil, protocol.Errorf(protocol.CodeInvalid, "%.200q is not the id of a chunk", id)
	}
	return s, nil
}

// SessionID returns the session that it tells.
func (s *Stream) SessionID() string { return s.head.SessionID }

// Next returns the chunk that an update makes, or nil.
func (s *Stream) Next(update client.Update) (*ChatChunk, error) {
	switch {
	case update.Event != nil:
		if start, ok := update.Event.Payload.(*events.TurnStart); ok && s.resumed && start.Agent != s.head.Model {
			return nil, protocol.Errorf(protocol.CodeInvalid, "Last-Event-ID is from a call of the model %q, not %q", start.Agent, s.head.Model)
		}
		s.take(&update.Event.Event)
	case update.Retract != 0:
		s.retract()
	case update.Delta != nil && update.Delta.Seq == s.open:
		s.add(update.Delta.Text, update.Delta.Reasoning)
	}
	return s.unsent()
}

func (s *Stream) take(e *events.Event) {
	switch p := e.Payload.(type) {
	case *events.Agent:
		s.drafts = s.drafts || drafts(p)
	case *events.ModelRequest:
		if s.open = 0; p.Question == nil {
			s.open = e.Seq
		}
	case *events.ModelError: // another model may be asked in its place
		s.retract()
	case *events.ModelResponse:
		if e.Cause == s.open {
			s.retract()
			s.add(p.Text, p.Reasoning)
			s.text.commit()
			s.reasoning.commit()
		}
	}
}

// drafts reports whether an agent may go over a reply again.
func drafts(agent *events.Agent) bool {
	reviews := func(hook events.Hook) bool { return slices.Contains(hook.Points, events.PointReply) }
	return agent.Strategy.Use != "react" && agent.Strategy.Use != "route" || slices.ContainsFunc(agent.Hooks, reviews) || slices.ContainsFunc(agent.Team, drafts)
}

func (s *Stream) retract() {
	s.text.retract()
	s.reasoning.retract()
}

func (s *Stream) add(text, reasoning string) {
	if s.reasoning.add(reasoning); !s.drafts {
		s.text.add(text)
	}
}

func (s *Stream) unsent() (*ChatChunk, error) {
	text, continues := s.text.unsent()
	if !continues {
		return nil, s.retracted()
	}
	reasoning, _ := s.reasoning.unsent() // other reasoning is no reason to fail, and is left out
	if text == "" && reasoning == "" {
		return nil, nil
	}
	return s.chunk(ChunkDelta{Content: text, Reasoning: reasoning}, nil), nil
}

func (s *Stream) retracted() error {
	return Unanswered(s.head.SessionID, "reply_retracted", "the model was cut off and then answered differently, so the text so far is void; the session has the reply")
}

func (s *Stream) chunk(delta ChunkDelta, finish *events.Finish) *ChatChunk {
	if !s.begun {
		delta.Role, s.begun = events.RoleAssistant, true
	}
	return &ChatChunk{Head: s.head, Choices: []ChunkChoice{{Delta: delta, FinishReason: finish}}}
}

// Last returns the chunk with the rest of the text, or nil, once the turn has ended with a reply.
func (s *Stream) Last(turn *protocol.Turn) (*ChatChunk, error) {
	if s.drafts {
		s.text.add(turn.Reply)
	}
	if len(s.text.text) < s.text.sent {
		return nil, s.retracted()
	}
	return s.unsent()
}

// Finish returns the chunk that says why the answer ends, or nil if the client has it.
func (s *Stream) Finish(reason events.Finish) *ChatChunk {
	if s.closed != "" {
		return nil
	}
	s.closed = finishChunk
	return s.chunk(ChunkDelta{}, &reason)
}

// Usage returns the chunk that stream_options.include_usage asks for, or nil if the client has it.
func (s *Stream) Usage(usage events.Usage) *ChatChunk {
	if s.closed == usageChunk {
		return nil
	}
	s.closed = usageChunk
	return &ChatChunk{Head: s.head, Usage: new(usageOf(usage))}
}

// strand is a text that grows by responses, each a paragraph, of which the last may be started again.
type strand struct {
	text []byte
	// final is the length of the responses that are in the log.
	final int
	// The client has sent bytes, with the checksum sum. agreed says that text is known to start with them.
	sent   int
	sum    uint32
	agreed bool
}

func (s *strand) add(piece string) {
	if piece != "" && s.final > 0 && len(s.text) == s.final {
		s.text = append(s.text, "\n\n"...)
	}
	s.text = append(s.text, piece...)
}

func (s *strand) commit() { s.final = len(s.text) }

func (s *strand) retract() { s.text, s.agreed = s.text[:s.final], s.agreed && s.sent <= s.final }

// unsent returns what the client lacks and counts it as sent, or reports that the client has something else.
func (s *strand) unsent() (rest string, continues bool) {
	if len(s.text) < s.sent {
		return "", true
	}
	if s.agreed = s.agreed || crc32.ChecksumIEEE(s.text[:s.sent]) == s.sum; !s.agreed {
		return "", false
	}
	unsent := s.text[s.sent:]
	s.sent, s.sum = len(s.text), crc32.Update(s.sum, crc32.IEEETable, unsent)
	return string(unsent), true
}
