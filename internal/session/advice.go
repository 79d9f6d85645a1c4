package session

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
)

// checkAdvice refuses advice that does not fit its point or the agent.
func (s *State) checkAdvice(point events.Point, call *Call, a *events.Advice) error {
	onCall := a.Verdict != "" || a.Arguments != "" || a.Expires != 0
	onTurn := a.Ask != nil || a.Stop != "" || a.Section != nil || a.Note != "" || a.Tools != nil || a.Model != "" || a.Compact != nil
	switch {
	case onCall && point != events.PointCall, (a.Content != nil || a.Withheld) && point != events.PointResult, a.Withheld && a.Content == nil, onTurn && call != nil:
		return fmt.Errorf("its advice does not fit the point %q", point)
	case !slices.Contains([]events.Verdict{"", events.Allow, events.Deny, events.Ask}, a.Verdict):
		return fmt.Errorf("the verdict %.40q is not one of allow, deny and ask", a.Verdict)
	case !slices.Contains([]events.Status{"", events.Completed, events.Failed}, a.Stop):
		return fmt.Errorf("stop must be completed or failed, not %.40q", a.Stop)
	case a.Arguments != "":
		if err := checkArguments(s.Turn.tool(call.Name), jsontext.Value(a.Arguments)); err != nil {
			return fmt.Errorf("it rewrote the call so that %w", err)
		}
	case !onCall && !onTurn && a.Content == nil && a.Memo == "":
		return nil
	}
	for _, name := range a.Tools {
		if s.Turn.tool(name) == nil {
			return fmt.Errorf("the agent has no tool %.80q", name)
		}
	}
	return errors.Join(checkModels(s.Turn.Agent, a.Model, a.Ask), checkStorable(a))
}

func checkModels(agent *events.Agent, model string, question *events.Question) error {
	if question != nil && question.Model != "" {
		if err := checkModels(agent, question.Model, nil); err != nil {
			return err
		}
	}
	if model != "" && agent.FindModel(model) == nil {
		return fmt.Errorf("the model %.80q is not one of the agent's models", model)
	}
	return nil
}

// checkStorable keeps a plugin's answer from making a commit fail for ever.
func checkStorable(answer any) error {
	if step, ok := answer.(*events.Step); ok && *step == (events.Step{Action: step.Action}) {
		return nil
	}
	if data, err := json.Marshal(answer); err != nil || len(data) > 2*events.MaxValue {
		return errors.New("its answer is too large, or is not UTF-8 text")
	}
	return nil
}

func storable(text string) string { return strings.ToValidUTF8(fmt.Sprintf("%.2000s", text), "\uFFFD") }

// trim takes out what would change nothing, so that hooks can repeat themselves without growing the log.
func (s *State) trim(who events.Consult, a *events.Advice) {
	turn := s.Turn
	a.Ask = nil // its request holds it
	if a.Memo == turn.Memos[who.Hook] {
		a.Memo = ""
	}
	if a.Section != nil && *a.Section == s.Sections[who.Hook] {
		a.Section = nil
	}
	if turn.Shown != nil && slices.Equal(a.Tools, turn.Shown.Names) {
		a.Tools = nil
	}
	if a.Model == turn.Model {
		a.Model = ""
	}
	if a.Compact != nil {
		a.Compact = s.fit(*a.Compact)
	}
}

func (s *State) applyAdvice(e *events.Event, d *events.HookDecision) error {
	if d.Point == events.PointCall || d.Point == events.PointResult {
		call := s.call(e.Cause)
		if call == nil || (call.Result != nil) != (d.Point == events.PointResult) {
			return errOutOfPlace
		}
		call.heed(d)
		return s.heed(d.Hook, d.Memo, "", "")
	}
	if !s.closeStep() {
		return errOutOfPlace
	}
	if d.Section != nil {
		if s.Sections == nil {
			s.Sections = map[string]string{}
		}
		s.Sections[d.Hook] = *d.Section
	}
	if d.Tools != nil {
		s.Turn.Shown = &Shown{d.Tools}
	}
	if d.Compact != nil {
		s.compact(*d.Compact)
	}
	return s.heed(d.Hook, d.Memo, d.Model, d.Note)
}

func (c *Call) heed(d *events.HookDecision) {
	if d.Arguments != "" {
		c.Arguments = d.Arguments
	}
	if d.Verdict == events.Ask && c.Asked == nil {
		c.Asked = d
	}
	if d.Content != nil {
		seen := *c.Result
		if seen.Content = *d.Content; d.Withheld {
			seen.Images = nil
		}
		c.Result = &seen
	}
}
