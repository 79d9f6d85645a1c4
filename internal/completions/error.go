package completions

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// ChatError is an error as OpenAI's clients expect it.
type ChatError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	// SessionID is set if there is a session to look at.
	SessionID string `json:"session_id,omitzero"`
	Status    int    `json:"-"`
}

func (e *ChatError) Error() string { return e.Message }

// ChatRefusal is the body of a response, or the last chunk of a stream, that brings no completion.
type ChatRefusal struct {
	Error ChatError `json:"error"`
}

// NewError returns an error with the type that goes with its HTTP status.
func NewError(status int, code, format string, args ...any) *ChatError {
	e := &ChatError{Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code, Status: status}
	switch {
	case status == http.StatusUnauthorized:
		e.Type = "authentication_error"
	case status == http.StatusForbidden:
		e.Type = "permission_error"
	case status == http.StatusFailedDependency:
		e.Type = "agent_error"
	case status == http.StatusTooManyRequests:
		e.Type = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		e.Type = "server_error"
	}
	return e
}

func invalid(code, param, format string, args ...any) *ChatError {
	e := NewError(http.StatusBadRequest, code, format, args...)
	e.Param = &param
	return e
}

// Unanswered says that a session was started and gives no answer. Clients repeat a call that gets 409 or
// any 5xx, and the session's tools may have run, so its status is one that they all take as final.
func Unanswered(session, code, format string, args ...any) *ChatError {
	e := NewError(http.StatusFailedDependency, code, "session %s: %s", session, fmt.Sprintf(format, args...))
	e.SessionID = session
	return e
}

// Finish returns the finish reason of a turn that no longer runs, or why it is no completion.
// It needs the session's log only if the turn failed.
func Finish(turn *protocol.Turn, log []events.Record) (events.Finish, error) {
	switch turn.Status {
	case events.Completed:
		return events.FinishStop, nil
	case events.Waiting:
		var tools []string
		for _, call := range turn.Pending {
			tools = append(tools, call.Tool)
		}
		return "", Unanswered(turn.SessionID, "approval_required", "the turn waits for a person to approve or deny %s", strings.Join(tools, ", "))
	case events.Cancelled:
		return "", Unanswered(turn.SessionID, "turn_cancelled", "the turn was cancelled")
	case events.Erased:
		return "", Unanswered(turn.SessionID, "turn_cancelled", "the session was erased, which ended the turn")
	}
	switch last := lastAnswer(log).(type) {
	case *events.ModelResponse:
		if last.Finish == events.FinishLength || last.Finish == events.FinishRefused {
			return last.Finish, nil
		}
	case *events.ModelError:
		if last.Error.Kind == events.KindContextOverflow { // front ends know this one, and shorten the history
			e := invalid("context_length_exceeded", "messages", "session %s: %s", turn.SessionID, turn.Error)
			e.SessionID = turn.SessionID
			return "", e
		}
	}
	return "", Unanswered(turn.SessionID, "turn_failed", "%s", turn.Error)
}

// lastAnswer returns what closed the first turn's last request, leaving aside the questions of plugins.
func lastAnswer(log []events.Record) (last events.Payload) {
	var request uint64
	for i := range log {
		switch p := log[i].Payload.(type) {
		case *events.ModelRequest:
			if p.Question == nil {
				request = log[i].Seq
			}
		case *events.ModelResponse, *events.ModelError:
			if log[i].Cause == request {
				last = p
			}
		case *events.TurnEnd:
			return last
		}
	}
	return last
}
