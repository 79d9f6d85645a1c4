package session

import (
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func (s *State) openRequest(e *events.Event, p *events.ModelRequest) error {
	turn, history := s.Turn, &s.History
	if turn.Request != nil || !s.closeStep() || slices.ContainsFunc(turn.Asides, (*Call).pending) || turn.Agent.FindModel(p.Model) == nil {
		return errOutOfPlace
	}
	turn.Request = &Request{Seq: e.Seq, Attempt: 1, Model: p.Model, Question: p.Question}
	turn.Asides, turn.Asker, turn.Answer = nil, p.Consult, nil
	turn.Steps++
	turn.Outcome.Spent.Steps++
	if p.Question != nil {
		return nil
	}
	epoch := s.epoch()
	if history.Epoch == epoch {
		turn.Request.From = history.Sent
	}
	history.Sent, history.Epoch = len(history.Messages), epoch
	turn.Response, turn.Failure, turn.Briefed = nil, nil, true
	s.liftGuards()
	return nil
}

func (t *Turn) charge(model string, usage events.Usage) {
	t.Outcome.Usage.Add(usage)
	t.Outcome.Spent = t.Outcome.Spent.Plus(events.Spend{Tokens: usage.Input + usage.Output, Cost: t.Agent.FindModel(model).Price.Of(usage)})
}

func (s *State) applyToRequest(e *events.Event) error {
	turn, request := s.Turn, s.request(e.Cause)
	if request == nil {
		return errOutOfPlace
	}
	switch p := e.Payload.(type) {
	case *events.ModelPartial:
		request.Partial = p.Text
		return nil
	case *events.ModelResponse:
		turn.charge(request.Model, p.Usage)
		if request.Question != nil {
			if turn.Answer = (&plugin.Answer{Text: p.Text}); p.Finish == events.FinishLength || p.Finish == events.FinishRefused {
				turn.Answer.Error = "the answer ended with " + string(p.Finish)
			}
			break
		}
		s.History.add(AssistantMessage(e.Seq, p))
		turn.Response, turn.Outcome.Reply, s.History.Tokens = p, p.Text, p.Usage.Input+p.Usage.Output
	case *events.ModelError:
		if request.Question != nil {
			turn.Answer = &plugin.Answer{Error: p.Error.Message}
			break
		}
		if turn.Failure = &p.Error; request.Partial != "" && p.Error.Kind == events.KindCancelled {
			s.History.add(events.Message{Role: events.RoleAssistant, Content: request.Partial})
			turn.Outcome.Reply = request.Partial
		}
	}
	turn.Request, turn.Cause = nil, e.Seq
	return nil
}

// rebind replaces a model's binding. Definitions are shared, so each one gets a copy.
func (s *State) rebind(model events.Binding) {
	rebound := func(d *Definition) *Definition {
		agent := *d.Agent
		agent.Models = slices.Clone(agent.Models)
		if binding := agent.FindModel(model.Plugin); binding != nil {
			*binding = model
		}
		return &Definition{&agent, d.Digest, d.Specs}
	}
	s.Turn.Definition = rebound(s.Turn.Definition)
	for i := range s.Queue {
		s.Queue[i].Definition = rebound(s.Queue[i].Definition)
	}
}
