// Package route is the strategy that picks an agent or a model for each turn, by rule or by asking a model.
package route

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/expr"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

type settings struct {
	Routes []routeSettings `json:"routes" jsonschema:"Conditions are tried first, in order, and then a model chooses among the descriptions. A route with neither takes the rest."`
	Model  string          `json:"model,omitzero" jsonschema:"The model that chooses among descriptions. The default is the agent's."`
}

type routeSettings struct {
	When        string `json:"when,omitzero" jsonschema:"A CEL condition."`
	Description string `json:"description,omitzero" jsonschema:"The messages that it is for, in words for a model."`
	Agent       string `json:"agent,omitzero" jsonschema:"The agent to hand the turn to."`
	Model       string `json:"model,omitzero" jsonschema:"The model to answer with, in place of agent."`
}

type route struct {
	routeSettings
	key  string
	when *expr.Expression
}

type strategy struct {
	model            string
	ruled, described []*route
	// rest is nil if the agent keeps what no route takes.
	rest  *route
	needs plugin.Needs
}

// Factory returns the "route" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "route", Version: "1", Kind: plugin.KindStrategy,
		Summary: "Picks an agent or a model for each turn, by CEL rule or by asking a model.",
	}, newStrategy)
}

func newStrategy(_ plugin.Env, s settings) (_ *strategy, err error) {
	router := &strategy{model: s.Model, needs: plugin.NeedsModel(s.Model)}
	for i, given := range s.Routes {
		r := &route{routeSettings: given, key: fmt.Sprintf("routes[%d]", i)}
		if r.when, err = expr.OnTurn.Condition(r.key+".when", r.When); err != nil {
			return nil, err
		}
		switch {
		case router.rest != nil:
			return nil, &plugin.SettingError{Key: router.rest.key, Problem: `has no "when" or "description", so it takes the rest and must come last`}
		case (r.Agent == "") == (r.Model == ""):
			return nil, &plugin.SettingError{Key: r.key, Problem: `give either "agent" or "model"`}
		case r.Agent != "":
			router.needs.Agents = append(router.needs.Agents, r.Agent)
		default:
			router.needs.Models = append(router.needs.Models, r.Model)
		}
		if r.when != nil {
			router.ruled = append(router.ruled, r)
		}
		if r.Description != "" {
			router.described = append(router.described, r)
		} else if r.when == nil {
			router.rest = r
		}
	}
	return router, nil
}

func (s *strategy) Needs() plugin.Needs { return s.needs }

func (s *strategy) Next(_ context.Context, turn *plugin.Turn) (plugin.Step, error) {
	switch {
	case turn.Memo != "":
		return plugin.React(turn), nil
	case turn.Answer != nil:
		if r := s.chosen(turn.Answer); r != nil {
			return r.take(turn, "chosen by a model"), nil
		}
		return s.rest.take(turn, "no model chose another"), nil
	}
	facts := expr.About(turn)
	for _, r := range s.ruled {
		if holds, err := r.when.Holds(facts); err != nil {
			return plugin.Step{}, fmt.Errorf("%s: %w", r.key, err)
		} else if holds {
			return r.take(turn, r.when.String()), nil
		}
	}
	if len(s.described) == 0 {
		return s.rest.take(turn, "no condition holds"), nil
	}
	return plugin.Step{Action: plugin.AskAside, Question: s.question(turn)}, nil
}

func (s *strategy) question(turn *plugin.Turn) *events.Question {
	var system strings.Builder
	system.WriteString("Choose who should answer the user's message. Answer with one number and nothing else.\n")
	for i, r := range s.described {
		fmt.Fprintf(&system, "\n%d: %s", i+1, r.Description)
	}
	return &events.Question{Model: s.model, System: system.String() + "\n0: None of these.", Text: transcript.Request(turn)}
}

// chosen returns the route with the first number in the answer, or nil.
func (s *strategy) chosen(answer *plugin.Answer) *route {
	numbers := strings.FieldsFunc(answer.Text, func(r rune) bool { return !unicode.IsDigit(r) })
	if answer.Error != "" || len(numbers) == 0 {
		return nil
	}
	if n, _ := strconv.Atoi(numbers[0]); 1 <= n && n <= len(s.described) {
		return s.described[n-1]
	}
	return nil
}

// take follows a route, or stays with the agent given nil. The memo logs why, and marks the turn as routed.
func (r *route) take(turn *plugin.Turn, why string) plugin.Step {
	switch {
	case r == nil:
		return plugin.Step{Action: plugin.AskModel, Memo: "no route: " + why}
	case r.Agent != "" && r.Agent != turn.Agent:
		return plugin.Step{Action: plugin.HandOver, Agent: r.Agent, Memo: r.key + ": " + why}
	}
	return plugin.Step{Action: plugin.AskModel, Model: r.Model, Memo: r.key + ": " + why}
}
