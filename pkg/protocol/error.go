package protocol

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/reel/reel/pkg/events"
)

// Error is a refusal that crosses processes.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Verdict is the part of every reply that says whether the request was refused.
type Verdict struct {
	Error *Error `json:"error,omitzero"`
}

// Refusal returns the reply's error, or nil.
func (v Verdict) Refusal() *Error { return v.Error }

// Code classifies an Error.
type Code string

// The error codes. Only CodeUnavailable and CodeOverloaded are worth trying again.
const (
	CodeInvalid      Code = "invalid"
	CodeUnauthorized Code = "unauthorized"
	CodeForbidden    Code = "forbidden"
	CodeNotFound     Code = "not_found"
	CodeConflict     Code = "conflict" // the session is not in a state that allows it
	CodeClosed       Code = "closed"   // the attempt is over, or another worker has it
	CodeTooLarge     Code = "too_large"
	CodeCorrupt      Code = "corrupt"
	CodeOverloaded   Code = "overloaded"
	CodeUnavailable  Code = "unavailable"
)

var statuses = map[Code]int{
	CodeInvalid:      http.StatusBadRequest,
	CodeUnauthorized: http.StatusUnauthorized,
	CodeForbidden:    http.StatusForbidden,
	CodeNotFound:     http.StatusNotFound,
	CodeConflict:     http.StatusConflict,
	CodeClosed:       http.StatusConflict,
	CodeTooLarge:     http.StatusRequestEntityTooLarge,
	CodeOverloaded:   http.StatusTooManyRequests,
	CodeCorrupt:      http.StatusInternalServerError,
	CodeUnavailable:  http.StatusServiceUnavailable,
}

// HTTPStatus returns the status that an error of this code has over HTTP.
func (c Code) HTTPStatus() int { return statuses[c] }

// Errorf makes an *Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Refuse returns err, which may be nil, in the form that crosses processes.
// An unclassified error is taken to be passing.
func Refuse(err error) Verdict {
	if err == nil {
		return Verdict{}
	}
	code := CodeUnavailable
	if known, ok := errors.AsType[*Error](err); ok {
		code = known.Code
	} else if _, ok := errors.AsType[*events.CorruptError](err); ok {
		code = CodeCorrupt
	}
	return Verdict{&Error{code, err.Error()}}
}

// Is reports whether err is an *Error with the code.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}
