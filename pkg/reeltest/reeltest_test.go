package reeltest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/reeltest"
	"github.com/reel/reel/test/harness"
)

const recording = "testdata/refund.jsonl"

// spy is a test that keeps its failures.
type spy struct {
	*testing.T
	failures string
}

func (s *spy) Errorf(format string, args ...any) { s.failures += fmt.Sprintf(format, args...) + "\n" }

func (s *spy) want(text string) {
	if s.Helper(); !strings.Contains(s.failures, text) {
		s.T.Errorf("the failures %q lack %q", s.failures, text)
	}
	s.failures = ""
}

type quitter struct{}

func (quitter) Next(context.Context, *plugin.Turn) (plugin.Step, error) {
	return plugin.Step{Action: plugin.EndTurn}, nil
}

func TestReplayFails(t *testing.T) {
	s := &spy{T: t}
	reeltest.Replay(s, recording, plugin.Define(plugin.Manifest{Name: "react", Version: "2", Kind: plugin.KindStrategy, Summary: "Quits."},
		func(plugin.Env, struct{}) (quitter, error) { return quitter{}, nil }))
	s.want("the log has model_request, but replay decides turn_end")

	text, err := os.ReadFile(recording)
	edited := filepath.Join(t.TempDir(), "edited.jsonl")
	if err != nil || os.WriteFile(edited, []byte(strings.Replace(string(text), `\"amount\":40`, `\"amount\":4000`, 1)), 0o600) != nil {
		t.Fatal("cannot copy the recording")
	}
	reeltest.Replay(s, edited)
	s.want("a different tool_call")
	reeltest.Replay(s, "testdata/absent.jsonl")
	s.want("absent.jsonl")
	reeltest.Against(s, recording, "testdata/absent.yaml")
	s.want("absent.yaml")
}

func TestEvalComparesCallsAndReply(t *testing.T) {
	play := func(t reeltest.T, env *testing.T, arguments, reply string) {
		env.Setenv("MODEL_URL", harness.NewProvider(env, func(r *harness.Request) harness.Reply {
			if r.Last().Content == "refunded" {
				return harness.Reply{Text: reply}
			}
			return harness.Reply{Calls: []harness.Call{{ID: "c", Type: "function", Function: harness.Function{Name: "refund", Arguments: arguments}}}}
		}).URL)
		reeltest.Eval(t, recording, "testdata/reel.yaml", 0.6)
	}
	play(t, t, `{"amount": 40, "order": 1042}`, "Order 1042 is refunded.")
	s := &spy{T: t}
	play(s, t, `{"order":1042,"amount":4000}`, "")
	s.want(`turn refund/1 fails: it calls refund {"order":1042,"amount":4000}`)
	play(s, t, `{"order":1042,"amount":40}`, "No.")
	s.want("similarity is 0.00")
}
