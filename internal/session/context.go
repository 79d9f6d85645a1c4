package session

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Context returns what the model of the open request sees.
func (s *State) Context() events.Context {
	turn := s.Turn
	if request := turn.Request; request != nil && request.Question != nil {
		return events.Context{System: request.Question.System, Messages: []events.Message{{Role: events.RoleUser, Content: request.Question.Text}}}
	}
	context := events.Context{System: turn.Agent.System, Tools: turn.Specs, Messages: s.History.Messages}
	if sections := s.sections(); len(sections) > 0 {
		context.System = strings.TrimPrefix(context.System+"\n\n"+strings.Join(sections, "\n\n"), "\n\n")
	}
	if turn.Shown != nil { // in the agent's order, which keeps the provider's cache warm
		context.Tools = slices.DeleteFunc(slices.Clone(turn.Specs), func(spec events.ToolSpec) bool { return !slices.Contains(turn.Shown.Names, spec.Name) })
	}
	return context
}

// sections returns the caller's and the hooks' parts of the system prompt.
func (s *State) sections() (sections []string) {
	if s.Instructions != "" {
		sections = append(sections, s.Instructions)
	}
	for _, hook := range s.Turn.Agent.Hooks {
		if section := s.Sections[hook.Name]; section != "" {
			sections = append(sections, section)
		}
	}
	return sections
}

// setup returns the digest of all that the model sees besides the messages.
func (s *State) setup() Digest {
	digest := s.Turn.Digest
	if sections := s.sections(); len(sections) > 0 {
		digest = digest.with(sections...)
	}
	if shown := s.Turn.Shown; shown != nil {
		digest = digest.with("tools").with(shown.Names...)
	}
	return digest
}

// epoch names a context to which messages are only ever added.
func (s *State) epoch() string {
	return s.setup().with(s.Start.Seed, s.Turn.Model, strconv.Itoa(s.History.Compactions)).String()
}

// modelWork returns the messages which are new since the last request or, given a fetch, the next page of those that the worker lacks.
func (s *State) modelWork(request *Request, fetch *protocol.Fetch) *protocol.ModelWork {
	if request.Question != nil {
		return &protocol.ModelWork{Epoch: s.callKey(request.Seq), Total: 1, Context: s.Context(), Aside: true}
	}
	messages := s.History.Messages
	model := &protocol.ModelWork{Epoch: s.History.Epoch, From: request.From, Total: len(messages)}
	if fetch != nil {
		model.From = 0
		if fetch.Epoch == model.Epoch {
			model.From = min(max(fetch.Have, 0), model.Total)
		}
	}
	if model.From == 0 {
		model.Context = s.Context()
	}
	model.Messages = page(messages[model.From:])
	return model
}

// page returns as many messages as fit in a few megabytes, and at least one.
func page(messages []events.Message) []events.Message {
	room := 4 << 20
	for i := range messages {
		if room -= messages[i].Size(); room < 0 {
			return messages[:max(i, 1)]
		}
	}
	return messages
}
