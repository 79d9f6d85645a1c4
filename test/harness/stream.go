package harness

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

// Stream is a session's open event stream.
type Stream struct {
	t     testing.TB
	lines *bufio.Reader
}

// Frame is one server-sent event.
type Frame struct{ ID, Name, Data string }

// Stream opens a session's event stream, which stays open until the test ends.
func (a API) Stream(session string, headers ...string) *Stream {
	a.t.Helper()
	response, err := a.open(a.t.Context(), http.MethodGet, "/v1/sessions/"+session+"/events", "", append(headers, "Accept: text/event-stream"))
	must(a.t, err)
	a.t.Cleanup(func() { _ = response.Body.Close() })
	if kind := response.Header.Get("Content-Type"); kind != "text/event-stream" {
		a.t.Fatalf("the stream has status %d and type %q", response.StatusCode, kind)
	}
	return &Stream{a.t, bufio.NewReader(response.Body)}
}

// Next returns the next frame that has data.
func (s *Stream) Next() (frame Frame) {
	s.t.Helper()
	for {
		line, err := s.lines.ReadString('\n')
		must(s.t, err)
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
		case field == "id":
			frame.ID = value
		case field == "event":
			frame.Name = value
		case field == "data":
			frame.Data = value
		case field == "" && frame.Data != "":
			return frame
		}
	}
}

// Until returns the frames up to and with the next logged event of a type.
func (s *Stream) Until(last events.Type) (frames []Frame) {
	s.t.Helper()
	for {
		frame := s.Next()
		if frames = append(frames, frame); frame.Name == "" && ParseLog(s.t, []byte(frame.Data))[0].Type() == last {
			return frames
		}
	}
}
