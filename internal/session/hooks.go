package session

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// consultHooks goes through the hooks of a point from the one at index from, and then does what
// follows the point. Where it must wait for a worker or a model it returns, and resume comes back to it.
func (t *transition) consultHooks(point events.Point, call *Call, from int) {
	hooks := t.Turn.Agent.Hooks
	for i := from; i < len(hooks); i++ {
		hook := &hooks[i]
		if !slices.Contains(hook.Points, point) {
			continue
		}
		who := events.Consult{Point: point, Hook: hook.Name}
		if hook.Worker != nil {
			t.askWorker(who, plugin.KindHook, hook.Worker, t.subject(call))
			return
		}
		advice, err := t.callPure(hook.Use, hook.Settings, func(h plugin.Hook) (events.Advice, error) {
			return h.Advise(context.Background(), t.view(who, call))
		})
		if !t.follow(who, call, advice, err) {
			return
		}
	}
	switch point {
	case events.PointTurn:
		t.consultHooks(events.PointStep, nil, 0)
	case events.PointStep:
		t.sendRequest()
	case events.PointCall:
		t.release(call)
	case events.PointFailure:
		t.consultStrategy()
	case events.PointReply:
		t.complete()
	}
}

// subject returns the seq that a consultation is about.
func (s *State) subject(call *Call) uint64 {
	if call != nil {
		return call.Seq
	}
	return s.Turn.Cause
}

// follow logs a hook's advice and acts on it. It reports whether the point's later hooks are still to be consulted.
func (t *transition) follow(who events.Consult, call *Call, advice events.Advice, err error) bool {
	if err == nil {
		err = t.checkAdvice(who.Point, call, &advice)
	}
	if err != nil {
		advice = failSafe(who, err)
	}
	question := advice.Ask
	t.trim(who, &advice)
	// A reason alone decides nothing, unless it tells of a hook that broke.
	if err != nil || !reflect.DeepEqual(advice, events.Advice{Reason: advice.Reason}) {
		t.emit(t.subject(call), &events.HookDecision{Consult: who, Advice: advice})
	}
	switch {
	case advice.Verdict == events.Deny:
		t.close(call, errorResult(fmt.Sprintf(notRun+", because the policy %s denied it. %s", who.Hook, advice.Reason)))
	case advice.Stop == events.Failed:
		t.endTurn(events.Failed, fmt.Sprintf("hook %s stopped the turn: %s", who.Hook, advice.Reason))
	case advice.Stop == events.Completed:
		t.endTurn(events.Completed, "")
	case question != nil:
		t.askAside(who, question)
	case who.Point == events.PointFailure && (advice.Model != "" || advice.Compact != nil),
		who.Point == events.PointReply && advice.Note != "":
		t.askModel()
	default:
		return true
	}
	return false
}

// failSafe is the advice of a hook that gave none that can be used.
func failSafe(who events.Consult, err error) events.Advice {
	advice := events.Advice{Reason: "It could not be consulted: " + storable(err.Error())}
	switch who.Point {
	case events.PointCall:
		advice.Verdict = events.Deny
	case events.PointResult:
		advice.Withheld = true
		advice.Content = new(fmt.Sprintf("The tool ran, but its result is withheld, because the hook %s could not process it.", who.Hook))
	case events.PointFailure:
	default:
		advice.Stop = events.Failed
	}
	return advice
}

// askWorker consults a plugin that runs in a worker. Asking is taken to be harmless, so it is retried.
func (t *transition) askWorker(who events.Consult, kind plugin.Kind, worker *events.Binding, subject uint64) {
	t.emit(subject, &events.CapabilityCall{Kind: string(kind), Binding: *worker, Idempotent: true, Consult: who})
}

// askAside puts a plugin's question to a model.
func (t *transition) askAside(who events.Consult, question *events.Question) {
	if t.overBudget() {
		return
	}
	asked := *question
	request := &events.ModelRequest{Model: t.Turn.Model, Step: t.Turn.Steps + 1, Messages: 1, Consult: who, Question: &asked}
	if asked.Model != "" {
		request.Model, asked.Model = asked.Model, ""
	}
	request.Digest = Digest{}.with(asked.System, asked.Text).String()
	t.emit(t.Turn.Cause, request)
}

// resume goes on with whatever waited for the effect with that seq, if that has just closed.
func (t *transition) resume(seq uint64) {
	turn := t.Turn
	if turn == nil {
		return
	}
	switch call := t.call(seq); {
	case call == nil && turn.Request == nil && turn.Answer != nil && turn.Asker == theStrategy:
		t.consultStrategy()
	case call == nil && turn.Request == nil && turn.Answer != nil:
		t.consultHooks(turn.Asker.Point, nil, t.hookIndex(turn.Asker.Hook))
	case call == nil || call.Result == nil:
	case call.Via == nil:
		t.process(call)
	case call.Via.Point == events.PointProbe:
		t.settleByProbe(call)
	case call.Via.Point == events.PointStrategy:
		t.take(decodeAnswer[events.Step](call.Result))
	case call.Via.Point != "":
		who, subject := call.Via.Consult, t.call(call.Parent)
		if who.Point != events.PointCall && who.Point != events.PointResult {
			subject = nil
		}
		if advice, err := decodeAnswer[events.Advice](call.Result); t.follow(who, subject, advice, err) {
			t.consultHooks(who.Point, subject, t.hookIndex(who.Hook)+1)
		}
	}
}

func (s *State) hookIndex(name string) int {
	return max(slices.IndexFunc(s.Turn.Agent.Hooks, func(h events.Hook) bool { return h.Name == name }), 0)
}

func decodeAnswer[A any](result *events.ToolResult) (answer A, err error) {
	if result.IsError {
		return answer, fmt.Errorf("%.1000s", result.Content)
	}
	// The parser's own words would tie replay to its version.
	if json.Unmarshal([]byte(result.Content), &answer, json.RejectUnknownMembers(true)) != nil {
		err = fmt.Errorf("its answer does not have the form of one: %.200s", result.Content)
	}
	return answer, err
}
