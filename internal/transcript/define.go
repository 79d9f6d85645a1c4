package transcript

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/schema"
)

var plainStrategy = events.Strategy{Use: "react"}

// Bare returns the agent for transcripts that are imported with no config.
func Bare(name string) *events.Agent {
	return &events.Agent{Name: cmp.Or(name, "default"), Strategy: plainStrategy}
}

func binding(name string) events.Binding {
	return events.Binding{Plugin: name, Timeout: events.Duration(time.Minute)}
}

// define returns the agent with what the transcript says of its prompt, tools and model.
func (t *Transcript) define(base *events.Agent) *events.Agent {
	agent := *base
	agent.System = cmp.Or(t.System, base.System)
	if agent.Model.Plugin == "" {
		agent.Model = binding(cmp.Or(t.Model, "unknown"))
	}
	if t.Tools != nil {
		agent.Tools = make([]events.Tool, len(t.Tools))
		for i, spec := range t.Tools {
			tool := events.Tool{Binding: binding(spec.Name)}
			if j := slices.IndexFunc(base.Tools, func(tool events.Tool) bool { return tool.Name == spec.Name }); j >= 0 {
				tool = base.Tools[j]
			}
			tool.ToolSpec = spec
			agent.Tools[i] = tool
		}
	}
	return &agent
}

// loosen returns the agent without anything that would stop it from doing as the transcript did.
func (t *Transcript) loosen(strict *events.Agent) *events.Agent {
	agent := &events.Agent{
		Name: strict.Name, System: strict.System, Model: strict.Model, Tools: slices.Clone(strict.Tools),
		Strategy: plainStrategy, MaxSteps: strict.MaxSteps,
	}
	places := map[string]int{}
	for i := range agent.Tools {
		agent.Tools[i].Agent, places[agent.Tools[i].Name] = false, i
	}
	steps := 0
	for _, step := range t.Steps {
		if steps++; step.Message != nil {
			steps = 1
		}
		if agent.MaxSteps = max(agent.MaxSteps, steps); step.Response == nil {
			continue
		}
		for _, call := range step.Response.Calls {
			if i, known := places[call.Name]; !known {
				places[call.Name] = len(agent.Tools)
				agent.Tools = append(agent.Tools, events.Tool{Name: call.Name, Binding: binding(call.Name)})
			} else if tool := &agent.Tools[i]; !fits(tool, call) {
				tool.Parameters = nil
			}
		}
	}
	return agent
}

// arguments returns a call's arguments, and false if no tool could be run with them.
func arguments(call events.Call) (jsontext.Value, bool) {
	value := jsontext.Value(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	return value, value.Kind() == '{' && value.IsValid()
}

// fits reports false if it is the tool's schema that keeps a call from running.
func fits(tool *events.Tool, call events.Call) bool {
	value, ok := arguments(call)
	if !ok || len(tool.Parameters) == 0 {
		return true
	}
	compiled, err := schema.Cached(tool.Parameters)
	return err == nil && compiled.Check(value) == nil
}
