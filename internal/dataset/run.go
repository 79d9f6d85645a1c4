package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/similarity"
	"github.com/reel/reel/pkg/events"
)

// Suite runs cases on a config's models. No tool runs: each call is answered from its case.
type Suite struct {
	Config *config.Config
	// Agent, if set, takes every case. Otherwise each goes to its own.
	Agent string
	// Ask has the named model answer once.
	Ask func(ctx context.Context, model string, seen events.Context) (*events.ModelResponse, error)
	// Similarity is the least that a reply must have with its case's.
	Similarity float64
}

// Result is how a model did on a case.
type Result struct {
	ID     string `json:"id"`
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitzero"`
	// Reply and Similarity are set if the model made the case's calls, and then replied.
	Reply      string   `json:"reply,omitzero"`
	Similarity *float64 `json:"similarity,omitzero"`
}

// under returns what the case's model would first see as this agent. The prompt
// and the tools are the case's own where the agent has none, or its tools are not whole.
func (c *Case) under(a *events.Agent, whole bool) events.Context {
	seen := events.Context{System: cmp.Or(a.System, c.Context.System), Messages: c.Context.Messages}
	if a.System != "" && c.Sections != "" { // no hook runs to supply them
		seen.System += "\n\n" + c.Sections
	}
	for _, tool := range a.Tools {
		seen.Tools = append(seen.Tools, tool.ToolSpec)
	}
	if !whole || len(a.Tools) == 0 {
		for _, spec := range c.Context.Tools {
			if !slices.ContainsFunc(a.Tools, func(tool events.Tool) bool { return tool.Name == spec.Name }) {
				seen.Tools = append(seen.Tools, spec)
			}
		}
	}
	return seen
}

// Run has the agent's model take a case's turn. It passes if the model makes the case's calls, in any order, and replies alike.
func (s *Suite) Run(ctx context.Context, c *Case) (Result, error) {
	outline, whole, err := agent.Outline(s.Config, cmp.Or(s.Agent, c.Agent))
	if err != nil {
		return Result{ID: c.ID}, err
	}
	seen := c.under(outline, whole)
	var unmade []Call
	for _, step := range c.Steps {
		unmade = append(unmade, step.Calls...)
	}
	seen.Messages = slices.Clone(seen.Messages)
	for { // each round uses up a call, or is the last
		response, err := s.Ask(ctx, outline.Model.Plugin, seen)
		if err != nil {
			return Result{ID: c.ID}, err
		}
		if response.Finish == events.FinishLength || response.Finish == events.FinishRefused {
			return Result{ID: c.ID, Reason: "the response ended with " + string(response.Finish)}, nil
		}
		if len(response.Calls) == 0 {
			return c.judge(response.Text, unmade, s.Similarity), nil
		}
		reply := session.AssistantMessage(uint64(len(seen.Messages)), response)
		seen.Messages = append(seen.Messages, reply)
		for _, call := range reply.Calls {
			i := slices.IndexFunc(unmade, func(known Call) bool {
				return similarity.Calls([]events.Call{call}, []events.Call{{Name: known.Name, Arguments: known.Arguments}})
			})
			if i < 0 {
				return Result{ID: c.ID, Reason: unexpected(call, unmade)}, nil
			}
			seen.Messages = append(seen.Messages, events.Message{
				Role: events.RoleTool, CallID: call.ID, Tool: call.Name, Content: unmade[i].Result, Images: unmade[i].Images, IsError: unmade[i].IsError,
			})
			unmade = slices.Delete(unmade, i, i+1)
		}
	}
}

func unexpected(call events.Call, unmade []Call) string {
	if len(unmade) == 0 {
		return fmt.Sprintf("it calls %.80s %.300s, where the case replies", call.Name, call.Arguments)
	}
	want := unmade[max(slices.IndexFunc(unmade, func(known Call) bool { return known.Name == call.Name }), 0)]
	return fmt.Sprintf("it calls %.80s %.300s, where the case calls %s %.300s", call.Name, call.Arguments, want.Name, want.Arguments)
}

func (c *Case) judge(reply string, unmade []Call, least float64) Result {
	// Nothing is lost by leaving out a call that was not let run.
	if i := slices.IndexFunc(unmade, func(call Call) bool { return !call.NotRun }); i >= 0 {
		return Result{ID: c.ID, Reason: fmt.Sprintf("it replies without calling %s %.300s", unmade[i].Name, unmade[i].Arguments)}
	}
	alike := similarity.Text(cmp.Or(c.Correction, c.Reply), reply)
	result := Result{ID: c.ID, Passed: alike >= least, Reply: reply, Similarity: &alike}
	if !result.Passed {
		result.Reason = fmt.Sprintf("the reply's similarity is %.2f, below %.2f", alike, least)
	}
	return result
}
