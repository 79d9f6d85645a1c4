package plugin

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Strategies and hooks are pure unless their manifest says InWorker. A pure one runs in the kernel,
// and again in replay, so the same Turn must always give the same answer: it does no I/O, and takes
// time and randomness from the Turn. Its settings are logged, and its Env holds only its name.

// Strategy drives a turn.
type Strategy interface {
	// Next is called whenever the turn has nothing in flight. An error fails the turn.
	Next(ctx context.Context, turn *Turn) (Step, error)
}

// Hook is consulted at the points that its manifest lists, in the order of the agent's hooks.
type Hook interface {
	// Advise returns the zero Advice to change nothing. An error fails safe: it denies a call,
	// withholds a result, is passed over after a failure, and anywhere else fails the turn.
	Advise(ctx context.Context, turn *Turn) (events.Advice, error)
}

// Needs is what a strategy or hook asks of its agent, as far as that depends on its settings.
type Needs struct {
	// Models, Agents and Tools are those that it names. A tool need only be somewhere in the config.
	Models, Agents, Tools []string
	// Points, unless nil, replaces the manifest's.
	Points []events.Point
}

// NeedsModel returns the needs of a plugin with one setting that names a model, or is empty for the turn's.
func NeedsModel(name string) Needs {
	if name == "" {
		return Needs{}
	}
	return Needs{Models: []string{name}}
}

// Needer is a strategy or hook with needs. They are checked when the config is loaded.
type Needer interface {
	Needs() Needs
}

// Turn is what a strategy or hook knows. It must not be changed.
type Turn struct {
	Point     events.Point      `json:"point"`
	SessionID string            `json:"session_id"`
	User      string            `json:"user,omitzero"`
	Labels    map[string]string `json:"labels,omitempty"`
	Agent     string            `json:"agent"`
	// Model is the one that the next request goes to.
	Model string `json:"model"`
	// Tools is all of the agent's tools. A worker is not sent them at the points "call" and "result".
	Tools []events.ToolSpec `json:"tools,omitempty"`

	// Message is the text that the turn answers.
	Message string `json:"message"`
	// Messages is the conversation. A worker is sent only its end, after Earlier others.
	Messages []events.Message `json:"messages,omitempty"`
	Earlier  int              `json:"earlier,omitzero"`
	// Bytes is roughly the size of the whole conversation, and Tokens that of the last request, if the provider said.
	Bytes  int   `json:"bytes"`
	Tokens int64 `json:"tokens,omitzero"`

	// Response is the model's latest response, until the strategy has acted on it.
	// Failure is set in its place if the request failed.
	Response *events.ModelResponse `json:"response,omitzero"`
	Failure  *events.Failure       `json:"failure,omitzero"`
	// Call is set at the points "call" and "result", and Result at the second.
	Call   *events.ToolCall `json:"call,omitzero"`
	Result *ToolResult      `json:"result,omitzero"`
	// Answer is set when the plugin is consulted again about its own question.
	Answer *Answer `json:"answer,omitzero"`
	// Memo is the last one that the plugin gave in this turn.
	Memo string `json:"memo,omitzero"`

	Spent        events.Spend `json:"spent"`
	SessionSpent events.Spend `json:"session_spent"`
	// Now is the time of the latest event. Rand follows from the session's seed, and is nil in a worker.
	Now  time.Time  `json:"now"`
	Rand *rand.Rand `json:"-"`
}

// Answer is a model's answer to a question.
type Answer struct {
	Text string `json:"text"`
	// Error is set if the request failed, or the answer was cut off or refused.
	Error string `json:"error,omitzero"`
}

// Step is a strategy's decision.
type Step = events.Step

// The actions open to a strategy.
const (
	AskModel = events.AskModel
	RunTools = events.RunTools
	EndTurn  = events.EndTurn
	AskAside = events.AskAside
	HandOver = events.HandOver
)

// React is the plain loop, for strategies to build on: ask the model, run the tools that it calls,
// and end the turn when it calls none. The turn fails if the request did, or the response is unusable.
func React(turn *Turn) Step {
	response := turn.Response
	switch {
	case turn.Failure != nil:
		return Step{Action: EndTurn, Error: "model " + turn.Model + " failed (" + string(turn.Failure.Kind) + "): " + turn.Failure.Message}
	case response == nil:
		return Step{Action: AskModel}
	case response.Finish == events.FinishLength:
		return Step{Action: EndTurn, Error: "the model's response was cut off at its length limit"}
	case response.Finish == events.FinishRefused:
		return Step{Action: EndTurn, Error: "the model refused to answer (content_filter)"}
	case len(response.Calls) > 0:
		return Step{Action: RunTools}
	}
	return Step{Action: EndTurn}
}
