package plugindir

import (
	"bytes"
	"slices"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// split writes text in pieces of a size, and returns its lines, with "!" for each that is too long.
func split(text []byte, size, limit int) (got []string) {
	l := lines{limit: limit, each: func(line []byte) { got = append(got, string(line)) }, tooLong: func() { got = append(got, "!") }}
	for piece := range slices.Chunk(text, size) {
		_, _ = l.Write(piece)
	}
	l.flush()
	return got
}

func TestLines(t *testing.T) {
	if got := split([]byte("one\r\n\n \nmuch too long\nfive!\nend"), 3, 5); !slices.Equal(got, []string{"one", "!", "five!", "end"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzOutput(f *testing.F) {
	f.Add([]byte(`{"id":1,"result":{"content":"a"}}`+"\r\n"+`{"id":2,"error":{"message":"b","retry_after":"1s"}}`), uint8(7))
	f.Add([]byte("\uFEFF"+`{"method":"delta","request":1,"params":{"text":"a"}}`+"\nhello"), uint8(0))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		whole := split(text, len(text)+1, 200)
		if pieces := split(text, int(size)+1, 200); !slices.Equal(pieces, whole) {
			t.Fatalf("in pieces %q, but whole %q", pieces, whole)
		}
		for _, line := range whole {
			m, err := parseMessage([]byte(line))
			if err != nil {
				continue
			}
			if m.outcome(new(plugin.ToolResult)) == nil && len(m.Error) > 0 {
				t.Errorf("%s passed for a result", line)
			}
			_ = m.outcome(new(events.ModelResponse))
			if again, err := m.line(); err == nil && bytes.Count(again, []byte("\n")) != 1 {
				t.Errorf("%s is written as %q", line, again)
			}
		}
	})
}
