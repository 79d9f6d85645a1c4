package search

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

// tail opens a tail, and returns a function that reads its next lines that are not empty.
func (s *shop) tail(query string, headers ...string) func(n int) []string {
	response := s.open("operator", "/v1/tail?"+query, headers...) //nolint:bodyclose // open has the test close it
	scanner := bufio.NewScanner(response.Body)
	return func(n int) (lines []string) {
		for len(lines) < n {
			if !scanner.Scan() {
				s.t.Fatalf("the tail %q ended after %q: %v", query, lines, scanner.Err())
			}
			if scanner.Text() != "" {
				lines = append(lines, scanner.Text())
			}
		}
		return lines
	}
}

func TestATailHasEveryNewEventAsItIsStored(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.recorder.Stop() // with no filter it needs none
	s.Ask("a", "before")
	old := len(s.Records("a"))
	next := s.tail("")
	s.Ask("a", "call lookup")
	s.Ask("b", "hello")
	want := append(s.Records("a")[old:], s.Records("b")...)
	for i, line := range next(len(want)) {
		if line != string(want[i].Line) {
			t.Fatalf("got  %s\nwant %s", line, want[i].Line)
		}
	}
}

func TestATailFilters(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	live := s.tail("type=turn_end&status=failed")
	s.trade()
	for _, c := range []struct {
		next func(int) []string
		want string
	}{
		{live, "c turn_end,d turn_end"},
		{s.tail("since=1h&type=tool_call,turn_end&text=退款"), "b turn_end,b tool_call,b tool_call,b turn_end"},
	} {
		var got []string
		for _, line := range c.next(strings.Count(c.want, ",") + 1) {
			e, err := events.Decode([]byte(line))
			must(t, err)
			got = append(got, fmt.Sprint(e.SessionID, " ", e.Type()))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("got %q, want %s", got, c.want)
		}
	}
}

func TestATailResumesAfterTheLastID(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Ask("a", "hello")
	s.Ask("b", "hello")
	// Each begins with the id of its start.
	first := s.tail("since=1h&type=turn_end", "Accept: text/event-stream")(3)[1:]
	second := s.tail("type=turn_end", "Accept: text/event-stream", "Last-Event-ID: "+strings.TrimPrefix(first[0], "id: "))(3)[1:]
	for id, got := range map[string]string{"a": first[1], "b": second[1]} {
		if want := "data: " + string(s.Find(id, events.TypeTurnEnd)[0].Line); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
