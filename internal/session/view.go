package session

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// view returns what a strategy or hook knows. The call is set at the points that have one.
func (s *State) view(who events.Consult, call *Call) *plugin.Turn {
	turn := s.Turn
	spent, sessionSpent := s.spent()
	view := &plugin.Turn{
		Point: who.Point, SessionID: s.ID, User: s.Start.User, Labels: s.Start.Labels,
		Agent: turn.Agent.Name, Model: turn.Model, Tools: turn.Specs,
		Message: s.History.Messages[turn.Question].Content, Messages: s.History.Messages, Bytes: s.History.Bytes, Tokens: s.History.Tokens,
		Response: turn.Response, Failure: turn.Failure, Memo: turn.Memos[who.Hook],
		Spent: spent, SessionSpent: sessionSpent, Now: s.Now, Rand: s.rand(),
	}
	if turn.Asker == who {
		view.Answer = turn.Answer
	}
	if call != nil {
		view.Call = &events.ToolCall{ID: call.ID, Name: call.Name, Arguments: string(call.arguments())}
		if result := call.Result; result != nil {
			view.Result = &plugin.ToolResult{Content: result.Content, IsError: result.IsError}
		}
	}
	return view
}

// workerMessages is how much of the conversation a plugin in a worker is sent, so that a step's cost stays flat.
const workerMessages = 16

// workerView returns the view as the arguments of a consultation. Like a model's context, it is derived and not logged.
func (s *State) workerView(aside *Call) jsontext.Value {
	view := s.view(aside.Via.Consult, s.call(aside.Parent))
	first, room := len(view.Messages), 1<<20
	for ; first > max(len(view.Messages)-workerMessages, 0); first-- {
		if room -= view.Messages[first-1].Size(); room < 0 {
			break
		}
	}
	if view.Messages, view.Earlier = view.Messages[first:], first; view.Call != nil {
		view.Tools = nil
	}
	data, _ := json.Marshal(view, json.Deterministic(true)) // all of it has been through the log
	return data
}
