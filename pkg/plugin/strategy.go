package plugin

import (
	"math/rand/v2"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Strategy drives a turn. It runs in the kernel and again in replay, so it must be pure:
// the same Turn always gives the same Step.
type Strategy interface {
	// Next is called whenever the turn has nothing in flight.
	Next(turn Turn) Step
}

// Turn is what a strategy knows. It must not be changed.
type Turn struct {
	Agent    *events.Agent
	Messages []events.Message
	// Steps counts the turn's model calls so far.
	Steps int
	// Response is the model's latest response, until the strategy has acted on it.
	Response *events.ModelResponse
	// Failure is set in its place if the request failed.
	Failure *events.Failure
	// Now is the time of the latest event, and Rand follows from the session's seed.
	Now  time.Time
	Rand *rand.Rand
}

// Step is a strategy's decision.
type Step struct {
	Action Action
	// Error, with EndTurn, fails the turn.
	Error string
}

// Action is what a turn does next.
type Action int

// The actions open to a strategy.
const (
	// AskModel sends the conversation to the agent's model.
	AskModel Action = iota + 1
	// RunTools runs the calls of Turn.Response.
	RunTools
	// EndTurn ends the turn.
	EndTurn
)
