package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func TestSince(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock stands still
		for text, want := range map[string]time.Time{
			"90m":                  time.Now().Add(-90 * time.Minute),
			"7d":                   time.Now().Add(-7 * 24 * time.Hour),
			"2027-01-31":           time.Date(2027, 1, 31, 0, 0, 0, 0, time.Local),
			"2027-01-31T10:00:00Z": time.Date(2027, 1, 31, 10, 0, 0, 0, time.UTC),
		} {
			if got, err := parseSince(text); err != nil || !got.Equal(want) {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
	})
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

func TestAPersonsTextIsCheckedBeforeItIsSent(t *testing.T) {
	for text, code := range map[string]protocol.Code{"\xff": protocol.CodeInvalid, strings.Repeat("x", events.MaxValue+1): protocol.CodeTooLarge} {
		for i, command := range []api.Command{
			{SessionID: "s", Approval: &events.Approval{Reason: text}},
			{SessionID: "s", Settle: &events.ToolSettled{Content: text}},
			{SessionID: "s", Fork: &session.ForkOrder{Result: &events.ToolResult{Content: text}}},
		} {
			if _, err := new(Client).Do(t.Context(), command); !protocol.Is(err, code) {
				t.Errorf("command %d: got %v, want the code %s", i, err, code)
			}
		}
	}
}

func TestAKernelIsCalledAbsentOnlyIfNothingElseExplainsIt(t *testing.T) {
	interrupted, unmounted := errors.New("interrupted"), protocol.Errorf(protocol.CodeUnavailable, "the archive is not mounted")
	left, leave := context.WithCancelCause(t.Context())
	leave(interrupted)
	for cause, want := range map[error]string{interrupted: "interrupted", unmounted: "the archive", errors.New("no responders"): "no kernel"} {
		if got := unanswered(left, fmt.Errorf("gave up: %w", cause)); !strings.HasPrefix(got.Error(), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
