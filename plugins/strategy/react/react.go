// Package react is the default strategy: ask the model, run the tools that it calls, and repeat until it calls none.
package react

import (
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Factory returns the "react" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "react", Version: "1", Kind: plugin.KindStrategy,
		Summary: "Asks the model and runs its tool calls, until it answers without any.",
	}, func(plugin.Env, struct{}) (strategy, error) { return strategy{}, nil })
}

type strategy struct{}

func (strategy) Next(turn plugin.Turn) plugin.Step {
	response := turn.Response
	switch {
	case turn.Failure != nil:
		return fail(fmt.Sprintf("model %s failed (%s): %s", turn.Agent.Model.Plugin, turn.Failure.Kind, turn.Failure.Message))
	case response == nil:
		return plugin.Step{Action: plugin.AskModel}
	case response.Finish == events.FinishLength:
		return fail("the model's response was cut off at its length limit")
	case response.Finish == events.FinishRefused:
		return fail("the model refused to answer (content_filter)")
	case len(response.Calls) > 0:
		return plugin.Step{Action: plugin.RunTools}
	}
	return plugin.Step{Action: plugin.EndTurn}
}

func fail(reason string) plugin.Step { return plugin.Step{Action: plugin.EndTurn, Error: reason} }
