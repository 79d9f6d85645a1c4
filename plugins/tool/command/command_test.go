//go:build unix

package command_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/tool/command"
)

func run(ctx context.Context, t *testing.T, arguments string, argv ...string) (plugin.ToolResult, *events.Failure) {
	t.Helper()
	quoted, _ := json.Marshal(argv)
	tool, err := command.Factory().New(plugin.Env{Dir: t.TempDir()}, []byte(`{"env":{"SHOP":"tea"},"command":`+string(quoted)+`}`))
	if err != nil {
		t.Fatal(err)
	}
	result, err := tool.(plugin.Tool).Call(ctx, plugin.ToolCall{
		Tool: "refund", Arguments: []byte(arguments), Key: "s:7", SessionID: "s", User: "ann", Traceparent: "00-ab",
	})
	failure, ok := errors.AsType[*events.Failure](err)
	if err != nil && !ok {
		t.Fatalf("unclassified error: %v", err)
	}
	return result, failure
}

func TestResults(t *testing.T) {
	t.Setenv("SOME_API_KEY", "secret")
	large := `{"n": 12345678901234567890, "s":"` + strings.Repeat("$(é)", 1<<20) + `"}`
	for script, want := range map[string]plugin.ToolResult{
		`cat; echo noise >&2`: {Content: large},
		`true`:                {},
		`echo "$SHOP $REEL_TOOL $REEL_IDEMPOTENCY_KEY $REEL_SESSION_ID $REEL_USER $TRACEPARENT$SOME_API_KEY"`: {Content: "tea refund s:7 s ann 00-ab\n"},
		`echo no such order >&2; exit 3`: {Content: "sh: exit status 3\nno such order", IsError: true},
		`printf declined; exit 1`:        {Content: "sh: exit status 1\nstandard output:\ndeclined", IsError: true},
		`echo done; sleep 600 &`:         {Content: "done\n"},
		`head -c 20000000 /dev/zero`:     {Content: strings.Repeat("\x00", events.MaxValue+1)},
	} {
		if got, failure := run(t.Context(), t, large, "sh", "-c", script); !reflect.DeepEqual(got, want) || failure != nil {
			t.Errorf("%s: got %.80q, %v, %v", script, got.Content, got.IsError, failure)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		argv    []string
		timeout time.Duration
		want    events.Failure
	}{
		"missing": {[]string{"./nothing"}, time.Hour, events.Failure{Kind: events.KindPlugin, Message: "cannot start ./nothing", NotRun: true}},
		"expired": {[]string{"true"}, 0, events.Failure{Kind: events.KindPlugin, Message: "deadline", NotRun: true, Retryable: true}},
		"killed":  {[]string{"sh", "-c", "kill -9 $$"}, time.Hour, events.Failure{Kind: events.KindPlugin, Message: "killed", Retryable: true}},
		"slow":    {[]string{"sleep", "600"}, time.Second, events.Failure{Kind: events.KindTimeout, Message: "timed out", Retryable: true}},
		"endless": {[]string{"yes"}, time.Hour, events.Failure{Kind: events.KindTooLarge, Message: "16 MiB"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			_, got := run(ctx, t, `{}`, c.argv...)
			if got == nil || !strings.Contains(got.Message, c.want.Message) {
				t.Fatalf("got %v", got)
			}
			if got.Message = c.want.Message; *got != c.want {
				t.Errorf("got %#v", *got)
			}
		})
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, key := range map[string]string{`{"command":[]}`: "command", `{"command":["x"],"env":{"A=B":""}}`: "env"} {
		_, err := command.Factory().New(plugin.Env{}, []byte(settings))
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || bad.Key != key {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
