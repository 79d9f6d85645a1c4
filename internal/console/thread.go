package console

import (
	"slices"

	"github.com/reel/reel/pkg/events"
)

// threadRows is how many entries of a conversation are shown at once.
const threadRows = 100

// thread returns the events that a reader of the conversation sees.
func (s *story) thread() (entries []*events.Record) {
	for i := range s.records {
		var seen bool
		switch e := &s.records[i]; p := e.Payload.(type) {
		case *events.UserMessage, *events.ToolCall, *events.ModelPartial, *events.Note:
			seen = true
		case *events.ModelResponse:
			request := s.cause[*events.ModelRequest](e)
			seen = (request == nil || request.Question == nil) && (p.Text != "" || p.Reasoning != "")
		case *events.TurnEnd:
			seen = p.Status != events.Completed
		}
		if seen {
			entries = append(entries, &s.records[i])
		}
	}
	return entries
}

// split parts the thread after a seq. A call belongs where its result is.
func (s *story) split(seq uint64) (before, after []*events.Record) {
	entries := s.thread()
	i := slices.IndexFunc(entries, func(e *events.Record) bool {
		if e.Seq <= seq && e.Type() == events.TypeToolCall {
			result := s.answer(e.Seq)
			return result == nil || result.Seq > seq
		}
		return e.Seq > seq
	})
	if i < 0 {
		return entries, nil
	}
	return entries[:i], entries[i:]
}

// settlement returns the latest word on a call whose outcome was unknown, or nils.
func (s *story) settlement(call uint64, result *events.ToolResult) (*events.Record, *events.ToolSettled) {
	if result == nil || !result.Unknown { // spares every other call the search
		return nil, nil
	}
	for seq := s.last(); seq > call; seq-- {
		e := s.event(seq)
		if settled, ok := e.Payload.(*events.ToolSettled); ok && e.Cause == call {
			return e, settled
		}
	}
	return nil, nil
}

// result returns the result of the call with that seq, or nils.
func (s *story) result(seq uint64) (e *events.Record, result *events.ToolResult) {
	if e = s.answer(seq); e != nil {
		result, _ = e.Payload.(*events.ToolResult)
	}
	return e, result
}

// writing returns the seq of the open request whose answer will be a reply, or 0.
func (s *story) writing() uint64 {
	if turn := s.state.Turn; turn != nil && turn.Request != nil && turn.Request.Question == nil {
		return turn.Request.Seq
	}
	return 0
}

// retrying returns the failure that the turn is recovering from, or nil.
func (s *story) retrying() *events.AttemptFailed {
	if e, failed := s.latest[*events.AttemptFailed](s.last()); e != nil && s.answer(e.Cause) == nil {
		return failed
	}
	return nil
}

func tail[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }
