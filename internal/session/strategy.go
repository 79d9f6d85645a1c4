package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// maxHandOvers ends agents that pass a turn round in a circle.
const maxHandOvers = 8

var theStrategy = events.Consult{Point: events.PointStrategy}

// consultStrategy asks the strategy what comes next.
func (t *transition) consultStrategy() {
	spec := t.Turn.Agent.Strategy
	if spec.Worker != nil {
		t.askWorker(theStrategy, plugin.KindStrategy, spec.Worker, t.Turn.Cause)
		return
	}
	t.take(t.callPure(spec.Use, spec.Settings, func(s plugin.Strategy) (events.Step, error) {
		return s.Next(context.Background(), t.view(theStrategy, nil))
	}))
}

// take carries out the strategy's step.
func (t *transition) take(step events.Step, err error) {
	turn := t.Turn
	if err == nil {
		err = t.checkStep(&step)
	}
	if err != nil {
		t.endTurn(events.Failed, fmt.Sprintf("strategy %s failed: %s", turn.Agent.Strategy.Use, storable(err.Error())))
		return
	}
	if step.Memo == turn.Memos[""] {
		step.Memo = ""
	}
	if step.Action != events.RunTools && step.Action != events.AskAside {
		t.declineCalls()
	}
	if step.Note != "" || step.Model != "" || step.Agent != "" || step.Memo != "" {
		logged := step
		logged.Question = nil // its request holds it
		t.emit(turn.Cause, &logged)
	}
	switch {
	case step.Action == events.AskModel:
		t.askModel()
	case step.Action == events.RunTools:
		t.openCalls(t.screen)
	case step.Action == events.AskAside:
		t.askAside(theStrategy, step.Question)
	case step.Action == events.HandOver: // the turn is idle, so the new agent's strategy is next
	case step.Error != "":
		t.endTurn(events.Failed, step.Error)
	default:
		t.consultHooks(events.PointReply, nil, 0)
	}
}

func (s *State) checkStep(step *events.Step) error {
	agent := s.Turn.Agent
	switch step.Action {
	case events.AskModel, events.EndTurn:
	case events.RunTools:
		if !s.hasCalls() {
			return errors.New("there are no calls to run")
		}
	case events.AskAside:
		if step.Question == nil {
			return errors.New("it gave no question to ask")
		}
	case events.HandOver:
		if agent.Member(step.Agent) == nil || s.Turn.HandOvers >= maxHandOvers {
			return fmt.Errorf("it cannot hand over to %.80q: a turn is handed over at most %d times, to agents that the config names", step.Agent, maxHandOvers)
		}
	default:
		return fmt.Errorf("action %.40q is unknown", step.Action)
	}
	if step.Note != "" && step.Action != events.AskModel || step.Agent != "" && step.Action != events.HandOver {
		return fmt.Errorf("action %s takes no note or agent", step.Action)
	}
	return errors.Join(checkModels(agent, step.Model, step.Question), checkStorable(step))
}

func (s *State) applyStep(step *events.Step) error {
	turn := s.Turn
	if step.Agent != "" {
		member := turn.Agent.Member(step.Agent)
		if member == nil {
			return errOutOfPlace
		}
		// The new agent starts afresh on the conversation, within the limits that the turn began with.
		turn.Definition, turn.Model, turn.Memos, turn.Shown, turn.Briefed = define(member), member.Model.Plugin, nil, nil, false
		turn.Response, turn.Failure, turn.Answer = nil, nil, nil
		turn.HandOvers++
		return nil
	}
	return s.heed("", step.Memo, step.Model, step.Note)
}

// heed applies what strategies and hooks have in common.
func (s *State) heed(hook, memo, model, note string) error {
	turn := s.Turn
	if memo != "" {
		if turn.Memos == nil {
			turn.Memos = map[string]string{}
		}
		turn.Memos[hook] = memo
	}
	if model != "" {
		if turn.Agent.FindModel(model) == nil {
			return errOutOfPlace
		}
		turn.Model = model
	}
	if note != "" {
		s.History.add(events.Message{Role: events.RoleUser, Content: note})
	}
	return nil
}
