package client

import (
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func TestSince(t *testing.T) {
	for text, want := range map[string]time.Time{
		"90m":                  time.Now().Add(-90 * time.Minute),
		"7d":                   time.Now().AddDate(0, 0, -7),
		"2027-01-31":           time.Date(2027, 1, 31, 0, 0, 0, 0, time.Local),
		"2027-01-31T10:00:00Z": time.Date(2027, 1, 31, 10, 0, 0, 0, time.UTC),
	} {
		if got, err := parseSince(text); err != nil || got.Sub(want).Abs() > time.Minute {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"-1h", "d", "7", "01/02/2027"} {
		if _, err := parseSince(text); !protocol.Is(err, protocol.CodeInvalid) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestMessageCheck(t *testing.T) {
	long := strings.Repeat("x", maxName+1)
	for want, m := range map[string]Message{
		"empty":   {Content: " \n"},
		"UTF-8":   {Content: "\xff"},
		"16 MiB":  {Content: strings.Repeat("x", events.MaxValue+1)},
		"key":     {Content: "hi", Key: long},
		"user":    {Content: "hi", User: long},
		"a label": {Content: "hi", Labels: map[string]string{"team": long}},
	} {
		if err := m.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
