package session_test

import (
	"bytes"
	"encoding/json/jsontext"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/services/replayer"
	"github.com/reel/reel/test/invariant"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so -rapid.seed=0 -rapid.checks=10000 searches further.
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "60"), flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

func coin(t *rapid.T) bool { return rapid.Bool().Draw(t, "coin") }

func anyAgent(t *rapid.T) *events.Agent {
	agent := shopAgent()
	agent.System, agent.MaxSteps = pick(t, "", "Be brief."), pick(t, 10, 10, 2)
	agent.Strategy.Use = pick(t, "react", "react", "react", "react", "react", "dice", "ignores-calls")
	return agent
}

func anyResponse(t *rapid.T, seq uint64) *events.ModelResponse {
	opaque := func() events.Opaque {
		return pick(t, events.Opaque{}, events.Opaque{Format: "f"}, events.Opaque{Format: "f", Data: jsontext.Value(`{"z":1.0,"a":12345678901234567890}`)})
	}
	response := &events.ModelResponse{
		Text: pick(t, "", "text"), Opaque: opaque(), Usage: events.Usage{Input: 3},
		Finish: pick(t, events.FinishToolCalls, events.FinishToolCalls, events.FinishToolCalls, events.FinishStop, events.FinishLength, events.FinishRefused),
	}
	for range pick(t, 2, 1, 4, 0) {
		response.Calls = append(response.Calls, events.Call{
			ID:   pick(t, "a", "b", "", fmt.Sprintf("call_%d_1", seq)), // the last is one that the runtime might make up
			Name: pick(t, "refund", "refund", "refund", "lookup", "wipe", "email", "nothing"), Opaque: opaque(),
			Arguments: pick(t, "", "{}", "{}", `{"id":1}`, `{"id":"x","near":1,"p":1,"q":2}`, `{"id":`),
		})
	}
	return response
}

// anyInput mostly moves the session on, and sometimes sends anything about any seq.
func anyInput(t *rapid.T, s *session.State) (uint64, events.Payload) {
	key := fmt.Sprint("k", s.Seq-uint64(pick(t, 0, 0, 0, 1, 2)))
	cause := rapid.Uint64Range(0, s.Seq+1).Draw(t, "cause")
	verbs := []string{"user", "agent", "cancel", "approval", "resolve", "response", "claim", "result", "fail", "invoke", "custom"}
	effect, turn := session.Effect{}, s.TurnOf(0)
	switch open, focus := s.Effects(), pick(t, "work", "work", "work", "work", "doubt", "any"); {
	case focus == "any":
		effect, _ = s.Effect(cause)
	case focus == "doubt" && len(turn.Unknown) > 0:
		cause, verbs = pick(t, turn.Unknown...).Seq, []string{"resolve", "result"}
	case len(open) > 0:
		effect = pick(t, open...)
		switch cause, verbs = effect.Seq, []string{"fail", "result", "fail", "result", "invoke"}; {
		case effect.Name == "brain":
			verbs = []string{"response", "response", "response", "fail"}
		case effect.Unsafe && effect.Nonce == "":
			verbs = []string{"claim"}
		}
	case len(turn.Pending) > 0:
		cause, verbs = pick(t, turn.Pending...).Seq, []string{"approval"}
	default:
		verbs = []string{"user"}
	}
	switch pick(t, verbs...) {
	case "user":
		return 0, &events.UserMessage{Content: "hello", Key: key}
	case "agent":
		return 0, anyAgent(t)
	case "cancel":
		return 0, &events.Cancel{Key: key}
	case "approval":
		return cause, &events.Approval{Approved: coin(t), Key: key}
	case "resolve":
		return cause, &events.ToolSettled{Failed: coin(t), Key: key}
	case "response":
		return cause, anyResponse(t, s.Seq+1)
	case "invoke":
		return cause, capabilityCall(pick(t, "ledger", "ledger", "other"), pick(t, 1, 2))
	case "claim":
		return cause, &events.ToolStarted{Nonce: pick(t, "n1", "n2", "")}
	case "result":
		return cause, &events.ToolResult{Content: pick(t, "ok", ""), IsError: coin(t)}
	case "fail":
		return cause, &events.AttemptFailed{Attempt: effect.Attempt - pick(t, 0, 0, 0, 1), Error: events.Failure{
			Retryable: coin(t), NotRun: pick(t, false, false, true), RetryAfter: events.Duration(pick(t, 0, time.Second, time.Hour)),
		}}
	}
	return 0, &events.Custom{Name: "acme.ping", Data: jsontext.Value(`{}`)}
}

func roundTrip(t *rapid.T, state *session.State) *session.State {
	data, err := (&snapshot.Snapshot{State: *state}).Encode()
	check(t, "encoding a snapshot", err)
	return &snapshot.Decode(data).State
}

func check(t *rapid.T, what string, err error) {
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func TestAnyMixOfInputsKeepsTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDriver(t, anyAgent(t))
		recovered := &session.State{}
		for range 40 {
			cause, payload := anyInput(t, &d.state)
			_, _ = d.feed(t, cause, payload) // a refusal must leave the state as it was, which is checked next

			// Recovery applies the stored events to a snapshot, even one taken in the middle of a commit.
			for _, r := range d.log[recovered.Seq:] {
				recovered = roundTrip(t, recovered)
				check(t, "recovery", recovered.Apply(&r.Event))
			}
			check(t, "recovery", invariant.SameState(&d.state, recovered))
			if stuck := d.state.Turn != nil && len(d.state.Effects())+len(d.state.TurnOf(0).Pending) == 0; stuck {
				t.Fatalf("the turn waits for nothing")
			}
			if coin(t) { // and deciding goes on from there
				d.state = *roundTrip(t, recovered)
			}
		}
		_, err := invariant.Log(machine, d.log)
		check(t, "the log", err)
		checkGuards(t, d.log)
	})
}

// checkGuards states the guard again from the log alone: a call that the model asks for before it has
// seen an unknown call of that tool settled is claimed only if a person approves it.
func checkGuards(t *rapid.T, log []events.Record) {
	unseen, settled := map[uint64]string{}, map[uint64]bool{}
	needsApproval := map[uint64]bool{}
	// toolOf returns the tool that a call is of or, for a capability call, was made under.
	toolOf := func(seq uint64) string {
		for log[seq-1].Type() != events.TypeToolCall {
			seq = log[seq-1].Cause
		}
		return log[seq-1].Payload.(*events.ToolCall).Name
	}
	for _, r := range log {
		switch p := r.Payload.(type) {
		case *events.ToolResult:
			if p.Unknown {
				unseen[r.Cause] = toolOf(r.Cause)
			}
		case *events.CapabilityResult:
			if p.Unknown {
				unseen[r.Cause] = toolOf(r.Cause)
			}
		case *events.ToolSettled:
			unseen[r.Cause], settled[r.Cause] = toolOf(r.Cause), true
		case *events.ModelRequest:
			for call := range settled {
				delete(unseen, call)
			}
		case *events.ToolCall:
			needsApproval[r.Seq] = p.Name == "wipe"
			for _, tool := range unseen {
				needsApproval[r.Seq] = needsApproval[r.Seq] || tool == p.Name
			}
		case *events.Approval:
			needsApproval[r.Cause] = !p.Approved
		case *events.ToolStarted:
			if needsApproval[r.Cause] {
				t.Fatalf("call %d was claimed without approval", r.Cause)
			}
		}
	}
}

var token = regexp.MustCompile(`-?\d+|true|false|"[a-z_]*"`)

// mutate returns the log with a few events lost, moved, repeated or edited, and numbered afresh so that it is not refused for a gap.
func mutate(t *rapid.T, log []events.Record) []events.Record {
	log = slices.Clone(log)
	for range pick(t, 1, 2, 5) {
		i, j := rapid.IntRange(0, len(log)-1).Draw(t, "i"), rapid.IntRange(0, len(log)-1).Draw(t, "j")
		switch pick(t, "edit", "edit", "drop", "swap", "copy", "flip") {
		case "drop":
			log = append(slices.Delete(log, i, i+1), log[0])
		case "swap":
			log[i], log[j] = log[j], log[i]
		case "copy":
			log[i].Payload = log[j].Payload
		case "flip":
			log[i].Input = !log[i].Input
		default:
			line := log[i].Line
			at := pick(t, token.FindAllIndex(line, -1)...)
			edited := bytes.Join([][]byte{line[:at[0]], line[at[1]:]}, []byte(pick(t, "0", "-1", "7", "null", `""`, `"refund"`, "true")))
			if e, err := events.Decode(edited); err == nil {
				log[i].Event = e
			}
		}
	}
	for i := range log {
		log[i].Seq = uint64(i + 1)
	}
	return log
}

func TestADamagedLogCausesNoPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDriver(t, anyAgent(t))
		for range 25 {
			cause, payload := anyInput(t, &d.state)
			_, _ = d.feed(t, cause, payload)
		}
		for range 10 {
			log, damaged := mutate(t, d.log), &driver{now: epoch}
			replayer.Replay(machine, &replayer.Recording{Events: log})
			for i := range log[:rapid.IntRange(1, len(log)).Draw(t, "end")] {
				if damaged.state.Apply(&log[i].Event) != nil {
					break
				}
			}
			for i := 0; i < 5 && damaged.state.Seq > 0; i++ {
				for _, effect := range damaged.state.Effects() {
					damaged.state.Work(effect, nil)
				}
				cause, payload := anyInput(t, &damaged.state)
				_, _ = damaged.feed(t, cause, payload)
			}
		}
	})
}
