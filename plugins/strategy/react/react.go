// Package react is the default strategy: ask the model, run the tools that it calls, and repeat until it calls none.
package react

import (
	"context"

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

func (strategy) Next(_ context.Context, turn *plugin.Turn) (plugin.Step, error) {
	return plugin.React(turn), nil
}
