package console

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
)

func storyOf(payloads ...events.Payload) *story {
	s := &story{id: "s"}
	for i, p := range payloads {
		s.records = append(s.records, events.Record{Seq: uint64(i + 1), Payload: p})
	}
	return s
}

func TestWhatACallerBroughtIsFoundAndShown(t *testing.T) {
	s := storyOf(
		&events.SessionStart{Prior: &events.Prior{System: "Be brief.", Messages: []events.Message{{Role: events.RoleUser, Content: "Order 99887"}}}},
		&events.UserMessage{Content: "And now?", Steps: []events.Message{
			{Role: events.RoleAssistant, Calls: []events.Call{{Name: "lookup", Arguments: `{"id":555}`}}}, {Role: events.RoleTool, Content: "shipped"},
		}},
	)
	for query, want := range map[string][]uint64{"99887": {1}, "brief": {1}, "555": {2}, "now shipped": {2}} {
		if got := s.find(query); !slices.Equal(got, want) {
			t.Errorf("%q is found at %v, want %v", query, got, want)
		}
	}
	page := rendered(t, thread(s, &draft{}))
	if before, after, _ := strings.Cut(page, "And now?"); !strings.Contains(before, "99887") || !strings.Contains(after, "shipped") {
		t.Errorf("the chat is\n%s", page)
	}
}

func TestAFailedAttemptIsMarkedOnItsBar(t *testing.T) {
	s := storyOf(&events.ModelRequest{}, &events.AttemptFailed{Attempt: 1}, &events.Retry{}, &events.ModelResponse{})
	for i := 1; i < len(s.records); i++ {
		s.records[i].Cause = 1
	}
	for first := uint64(1); first <= 2; first++ { // the request may be on an earlier page
		bars := s.timeline(first, 4).bars
		if mark := bars[len(bars)-1]; mark.from != 2 || mark.to != 2 || mark.tone != "bad" || mark.lane != laneModel || mark.strips != 1 {
			t.Errorf("from %d, the bars are %+v", first, bars)
		}
	}
}

func TestAChatSaysWhatBecameOfEachCall(t *testing.T) {
	s := storyOf(
		&events.ToolCall{Name: "refund"}, &events.ToolResult{IsError: true, Unknown: true, Content: "An operator has to check it"},
		&events.ToolCall{Name: "refund"}, &events.ToolSettled{Failed: true}, &events.ToolSettled{Content: "receipt 9"},
		&events.ToolResult{Content: "This call was not run, because…", Settles: []uint64{5}},
	)
	for i, cause := range []uint64{0, 1, 0, 1, 1, 3} {
		s.records[i].Cause = cause
	}
	s.records[4].Input, s.records[4].Actor = true, "ann"
	page := rendered(t, entries(s, s.thread(), false))
	for text, want := range map[string]bool{
		"ann settled it as succeeded": true, "receipt 9": true, ">not run<": true, ">ok<": false, "unknown outcome": false, "has to check": false,
	} {
		if strings.Contains(page, text) != want {
			t.Errorf("whether it has %q should be %v:\n%s", text, want, page)
		}
	}
}

func TestTheTotalsCountFailedAttempts(t *testing.T) {
	s, second := &story{}, events.Run{EndedAt: time.Time{}.Add(time.Second)}
	add := func(cause uint64, payloads ...events.Payload) {
		for _, p := range payloads {
			s.records = append(s.records, events.Record{Seq: s.last() + 1, Cause: cause, Payload: p})
		}
	}
	add(0, &events.ModelRequest{}, &events.ToolCall{})
	add(1, &events.AttemptFailed{Usage: events.Usage{Input: 7, Output: 2}, Run: second}, &events.Retry{},
		&events.ModelResponse{Usage: events.Usage{Input: 7, Output: 5}, Run: second})
	add(2, &events.AttemptFailed{Run: second}, &events.Retry{}, &events.AttemptFailed{Run: second}, &events.ToolResult{Run: second})
	if got := s.totals(); got.Usage != (events.Usage{Input: 14, Output: 7}) || got.ModelCalls != 1 || got.modelTime != 2*time.Second || got.toolTime != 2*time.Second {
		t.Errorf("got %+v", got)
	}
}

// An imported reply has no times either.
func TestOnlyARequestThatGotNoReplyIsLabelledSo(t *testing.T) {
	for want, answer := range map[string]events.Payload{"no reply": &events.ModelError{}, "": &events.ModelResponse{}} {
		s := &story{records: []events.Record{{Seq: 1, Payload: &events.ModelRequest{}}, {Seq: 2, Cause: 1, Payload: answer}}}
		if b, _ := s.bar(s.event(1)); b.label != want {
			t.Errorf("a %T is labelled %q, want %q", answer, b.label, want)
		}
	}
}
