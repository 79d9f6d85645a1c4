package plugin

import (
	"context"
	"encoding/json/jsontext"

	"github.com/reel/reel/pkg/events"
)

// Plugins reach each other in two ways, both through the log. Capability calls go to one
// plugin and have an answer. Events go to every plugin that subscribes, and have none.

// Provider serves the capabilities that its manifest Provides. A plugin of any kind that runs in a worker may be one.
type Provider interface {
	// Provide is like Tool.Call, with the capability's name as call.Tool.
	// A capability is unsafe, and never run twice, unless the manifest lists it as Idempotent.
	Provide(ctx context.Context, call ToolCall) (ToolResult, error)
}

// Capability calls a capability, wherever it is served. ctx must come from the call that the plugin
// is serving, whose session logs the call and its result. Calls are known by their order, so when a
// call is retried and makes the same ones in the same order, it gets the logged results.
// An unknown outcome is an error.
type Capability func(ctx context.Context, arguments jsontext.Value) (ToolResult, error)

// Emitter adds an event of the type "INSTANCE.name" to the session of the call that ctx
// comes from, and returns once it is on disk. If the call is retried, so are its events.
type Emitter func(ctx context.Context, name string, data jsontext.Value) error

// Observer receives the events that its manifest Subscribes to. A plugin of any kind that runs in a worker may be one.
type Observer interface {
	// Observe gets one batch at a time, with each session's events in seq order. Delivery is
	// at least once: after an error or a crash, events that it has seen may come again.
	Observe(ctx context.Context, batch []events.Record) error
}

// Selective is an Observer whose settings pick its event types.
type Selective interface {
	// Subscribes returns the types to use in place of the manifest's, or nil for those.
	Subscribes() []events.Type
}
