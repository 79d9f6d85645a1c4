package plugindir

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"maps"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// The methods that a child is asked.
const (
	methodStart    = "start"
	methodCall     = "call"
	methodProbe    = "probe"
	methodAdvise   = "advise"
	methodNext     = "next"
	methodGenerate = "generate"
	methodProvide  = "provide"
	methodObserve  = "observe"
	methodCancel   = "cancel"
	methodPing     = "ping"
	methodStop     = "stop"
)

// The methods that a child may ask, on behalf of a request.
const (
	methodCapability = "capability"
	methodEmit       = "emit"
	methodDelta      = "delta"
)

// kinds gives an instance the contract of each kind that a directory can hold. To add one, wrap the
// instance in a type whose methods call query. Any instance can provide capabilities and observe events.
var kinds = map[plugin.Kind]func(*instance) plugin.Plugin{
	plugin.KindTool:       func(i *instance) plugin.Plugin { return toolset{i} },
	plugin.KindModel:      func(i *instance) plugin.Plugin { return model{i} },
	plugin.KindHook:       func(i *instance) plugin.Plugin { return hook{i} },
	plugin.KindStrategy:   func(i *instance) plugin.Plugin { return strategy{i} },
	plugin.KindCapability: func(i *instance) plugin.Plugin { return i },
	plugin.KindObserver:   func(i *instance) plugin.Plugin { return i },
}

// query makes a request of the instance's process, which may use both channels, and more, while it serves it.
func (i *instance) query[R any](ctx context.Context, method string, params any, more handlers) (result R, err error) {
	r, err := i.running(ctx)
	if err != nil {
		return result, err
	}
	serve := handlers{methodCapability: handler(i.callCapability), methodEmit: handler(i.emit)}
	maps.Copy(serve, more)
	err = r.conn.ask(ctx, method, params, &result, serve)
	return result, err
}

type startParams struct {
	Protocol int    `json:"protocol"`
	Name     string `json:"name"`
	// Dir is where relative paths in the settings start.
	Dir      string         `json:"dir"`
	Settings jsontext.Value `json:"settings"`
}

type startResult struct {
	Tools []plugin.ToolInfo `json:"tools"`
}

// greet gives a new process its settings, and returns the tools that it describes.
func (i *instance) greet(ctx context.Context, c *conn) (catalog, error) {
	var result startResult
	if err := c.ask(ctx, methodStart, startParams{protocolVersion, i.env.Name, i.env.Dir, i.settings}, &result, nil); err != nil {
		return catalog{}, err
	}
	if result.Tools == nil {
		result.Tools = []plugin.ToolInfo{{Description: i.manifest.Summary}}
	}
	return newCatalog(i.env.Name, result.Tools)
}

// Provide implements plugin.Provider.
func (i *instance) Provide(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	return i.query[plugin.ToolResult](ctx, methodProvide, call, nil)
}

type observeParams struct {
	Events []jsontext.Value `json:"events"`
}

// Observe implements plugin.Observer.
func (i *instance) Observe(ctx context.Context, batch []events.Record) error {
	var params observeParams
	for _, record := range batch {
		params.Events = append(params.Events, record.Line)
	}
	_, err := i.query[jsontext.Value](ctx, methodObserve, params, nil)
	return err
}

type capabilityParams struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

func (i *instance) callCapability(ctx context.Context, params capabilityParams) (plugin.ToolResult, error) {
	call := i.env.Capabilities[params.Name]
	if call == nil {
		return plugin.ToolResult{}, fmt.Errorf(`the manifest of %s does not list the capability %.80q under "requires"`, i.manifest.Name, params.Name)
	}
	return call(ctx, params.Arguments)
}

type emitParams struct {
	Name string         `json:"name"`
	Data jsontext.Value `json:"data"`
}

func (i *instance) emit(ctx context.Context, params emitParams) (struct{}, error) {
	return struct{}{}, i.env.Emit(ctx, params.Name, params.Data)
}
