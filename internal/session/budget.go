package session

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/reel/reel/pkg/events"
)

// spent returns what the turn and the whole session have used.
func (s *State) spent() (turn, session events.Spend) {
	turn = s.Turn.Outcome.Spent
	turn.Time = events.Duration(s.Now.Sub(s.Turn.StartedAt))
	return turn, s.Spent.Plus(turn)
}

// allowance is a limit on a turn, and what counted against it before the turn began.
type allowance struct {
	name          string
	limit, before events.Spend
}

func (s *State) allowances() [3]allowance {
	var inherited events.Spend
	if s.Start.Parent != nil {
		inherited = s.Start.Parent.Budget
	}
	budget := s.Turn.Budget
	return [...]allowance{
		{"the turn's budget", budget.Turn, events.Spend{}},
		{"the session's budget", budget.Session, s.Spent},
		{"its share of the parent session's budget", inherited, s.Spent},
	}
}

// exhausted says which limit the turn has reached, or returns "".
func (s *State) exhausted() string {
	if turn := s.Turn; turn.Steps >= turn.Agent.MaxSteps {
		return fmt.Sprintf("the turn reached max_steps (%d model calls)", turn.Steps)
	}
	turn, _ := s.spent()
	for _, a := range s.allowances() {
		switch used := a.before.Plus(turn); {
		case a.limit.Steps > 0 && used.Steps >= a.limit.Steps:
			return fmt.Sprintf("%s of %d steps is used up", a.name, a.limit.Steps)
		case a.limit.Tokens > 0 && used.Tokens >= a.limit.Tokens:
			return fmt.Sprintf("%s of %d tokens is used up (%d)", a.name, a.limit.Tokens, used.Tokens)
		case a.limit.Cost > 0 && used.Cost >= a.limit.Cost:
			return fmt.Sprintf("%s of %.4g in cost is used up (%.4g)", a.name, a.limit.Cost, used.Cost)
		}
	}
	return s.outOfTime()
}

func (s *State) outOfTime() string {
	turn, _ := s.spent()
	for _, a := range s.allowances() {
		if a.limit.Time > 0 && a.before.Time+turn.Time >= a.limit.Time {
			return fmt.Sprintf("%s of %s in time is used up", a.name, a.limit.Time)
		}
	}
	return ""
}

// overBudget fails the turn if it may make no more model calls.
func (t *transition) overBudget() bool {
	reason := t.exhausted()
	if reason != "" {
		t.endTurn(events.Failed, reason)
	}
	return reason != ""
}

// share returns one of n equal parts of what the turn has left. Time is not divided, since the parts run at once.
func (s *State) share(n int) (part events.Spend) {
	turn, _ := s.spent()
	for _, a := range s.allowances() {
		used := a.before.Plus(turn)
		tighten(&part.Steps, a.limit.Steps, (a.limit.Steps-used.Steps)/n, 1)
		tighten(&part.Tokens, a.limit.Tokens, (a.limit.Tokens-used.Tokens)/int64(n), 1)
		tighten(&part.Cost, a.limit.Cost, (a.limit.Cost-used.Cost)/float64(n), math.SmallestNonzeroFloat32)
		tighten(&part.Time, a.limit.Time, a.limit.Time-used.Time, 1)
	}
	return part
}

// tighten lowers a limit to what is left of another, if that is one. It stays above 0, which would mean none.
func tighten[N cmp.Ordered](part *N, limit, left, least N) {
	var none N
	if left = max(left, least); limit != none && (*part == none || left < *part) {
		*part = left
	}
}

// Deadline returns when the session next needs a timer event, or the zero time.
func (s *State) Deadline() (deadline time.Time) {
	if s.Turn == nil || s.Turn.Ending != nil {
		return deadline
	}
	sooner := func(at time.Time) {
		if !at.IsZero() && (deadline.IsZero() || at.Before(deadline)) {
			deadline = at
		}
	}
	for _, a := range s.allowances() {
		if a.limit.Time > 0 {
			sooner(s.Turn.StartedAt.Add(time.Duration(a.limit.Time - a.before.Time)))
		}
	}
	for _, call := range s.Turn.Calls {
		if call.Held != nil {
			sooner(call.Held.ExpiresAt)
		}
	}
	return deadline
}

// due reports whether the deadline has come by then.
func (s *State) due(now time.Time) bool {
	deadline := s.Deadline()
	return !deadline.IsZero() && !now.Before(deadline)
}
