package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// ModelName is the name of the agent's model.
const ModelName = "brain"

// Padding is a message that makes Obedient's turn long enough for a snapshot, in two commits.
var Padding = "call" + strings.Repeat(" nothing", 32)

// Model is a function as a model plugin.
type Model func(context.Context, plugin.ModelCall) (events.ModelResponse, error)

// Generate implements plugin.Model.
func (m Model) Generate(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	return m(ctx, call)
}

// Obedient is a model that answers "call a b" by calling the tools a and b, and anything else with "done".
func Obedient(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	response := events.ModelResponse{Text: "done", Finish: events.FinishStop, Usage: events.Usage{Input: 10, Output: 1}}
	if names, ok := strings.CutPrefix(call.Messages[len(call.Messages)-1].Content, "call "); ok {
		response.Text, response.Finish = "", events.FinishToolCalls
		for name := range strings.FieldsSeq(names) {
			response.Calls = append(response.Calls, events.Call{Name: name})
		}
	}
	return response, nil
}

// Unsafe defines a tool that must never run twice.
func Unsafe(name string) events.Tool {
	return events.Tool{Name: name, Binding: bind(name)}
}

// Idempotent defines a tool that may be retried.
func Idempotent(name string) events.Tool {
	tool := Unsafe(name)
	tool.Idempotent = true
	return tool
}

func bind(name string) events.Binding {
	return events.Binding{Plugin: name, Timeout: events.Duration(natstest.Patience), Retries: 3}
}

// Run is the body of a tool.
type Run func(context.Context, plugin.ToolCall) (plugin.ToolResult, error)

// OK is a tool that answers "ok".
func OK(context.Context, plugin.ToolCall) (plugin.ToolResult, error) {
	return plugin.ToolResult{Content: "ok"}, nil
}

// Toolset returns a plugin that offers one tool.
func Toolset(tool events.Tool, run Run) plugin.Toolset {
	return &toolset{run, []plugin.ToolInfo{{ToolSpec: tool.ToolSpec, Idempotent: tool.Idempotent}}}
}

type toolset struct {
	run   Run
	infos []plugin.ToolInfo
}

func (s *toolset) Tools() []plugin.ToolInfo { return slices.Clone(s.infos) }

func (s *toolset) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	return s.run(ctx, call)
}

// Gate is a tool whose calls wait until it opens.
type Gate struct {
	// Entered gets each call as it starts.
	Entered chan plugin.ToolCall
	open    chan struct{}
}

// NewGate returns a closed gate.
func NewGate() *Gate { return &Gate{make(chan plugin.ToolCall, 1000), make(chan struct{})} }

// Open lets every call finish.
func (g *Gate) Open() { close(g.open) }

// Run is the tool's body.
func (g *Gate) Run(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	g.Entered <- call
	select {
	case <-g.open:
		return OK(ctx, call)
	case <-ctx.Done():
		return plugin.ToolResult{}, ctx.Err()
	}
}
