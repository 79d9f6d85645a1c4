package plugindir

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/reel/reel/pkg/events"
)

// protocolVersion is told to the child at its start.
const protocolVersion = 1

const (
	// maxMessage leaves room for the largest value with every byte escaped.
	maxMessage = 6*events.MaxValue + 1<<20
	maxLogLine = 64 << 10
)

// message is one line, in either direction. With a method it is a request, which is answered if it has an id.
// Without one it is the answer to the request with that id.
type message struct {
	ID     jsontext.Value `json:"id,omitzero"`
	Method string         `json:"method,omitzero"`
	// Request is the id of the request of ours that this one is about.
	Request jsontext.Value `json:"request,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// parseMessage checks only the envelope, so that a fault inside it fails its own request at once.
func parseMessage(line []byte) (*message, error) {
	m := &message{}
	if err := json.Unmarshal(bytes.TrimPrefix(line, bom), m, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if m.Error.Kind() == 'n' {
		m.Error = nil
	}
	if m.Method == "" && (len(m.ID) == 0 || len(m.Result)+len(m.Error) == 0) {
		return nil, errors.New(`it needs a "method", or an "id" with a "result" or an "error"`)
	}
	return m, nil
}

func (m *message) line() ([]byte, error) {
	line, err := json.Marshal(m)
	return append(line, '\n'), err
}

// outcome returns an answer's error, or else decodes its result, unless result is nil.
func (m *message) outcome(result any) error {
	if len(m.Error) > 0 {
		failure := &events.Failure{}
		if err := decode(m.Error, failure, "error"); err != nil {
			return err
		}
		failure.Kind, failure.Message = cmp.Or(failure.Kind, events.KindPlugin), cmp.Or(failure.Message, "the plugin gave no reason")
		return failure
	}
	if result == nil {
		return nil
	}
	return decode(m.Result, result, "result")
}

// decode is strict, or a misspelt key would pass for an empty answer.
func decode(value jsontext.Value, into any, what string) error {
	if err := json.Unmarshal(value, into, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("the plugin's %s cannot be read: %w", what, err)
	}
	return nil
}

// lines is a writer that hands on each line that is not blank, without its ending.
type lines struct {
	limit int
	each  func(line []byte)
	// tooLong is called, in place of each, as soon as a line passes the limit.
	tooLong func()

	partial  []byte
	skipping bool
}

func (l *lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		switch {
		case l.skipping:
		case len(l.partial)+len(text) > l.limit:
			l.partial, l.skipping = nil, true
			l.tooLong()
		default:
			l.partial = append(l.partial, text...)
		}
		if ended {
			l.flush()
		}
	}
	return len(p), nil
}

// flush ends the current line.
func (l *lines) flush() {
	line := bytes.TrimRight(l.partial, " \t\r")
	if l.partial, l.skipping = nil, false; len(line) > 0 {
		l.each(line)
	}
}
