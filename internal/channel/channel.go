// Package channel carries a plugin's way back to the runtime in the context of the call that it serves.
package channel

import (
	"context"
	"encoding/json/jsontext"
	"errors"

	"github.com/reel/reel/pkg/plugin"
)

// Runtime is the work loop's side of a call in progress.
type Runtime interface {
	CallCapability(ctx context.Context, name string, arguments jsontext.Value) (plugin.ToolResult, error)
	EmitEvent(ctx context.Context, name string, data jsontext.Value) error
}

type key struct{}

var errNoCall = errors.New("it needs the context of a call that the plugin is serving, whose session will log it")

// With returns the context for a call.
func With(ctx context.Context, runtime Runtime) context.Context {
	return context.WithValue(ctx, key{}, runtime)
}

// Capability returns the handle of a capability. The kernel refuses it unless the caller has declared it.
func Capability(name string) plugin.Capability {
	return func(ctx context.Context, arguments jsontext.Value) (plugin.ToolResult, error) {
		runtime, ok := ctx.Value(key{}).(Runtime)
		if !ok {
			return plugin.ToolResult{}, errors.Join(errors.New("cannot call "+name), errNoCall)
		}
		return runtime.CallCapability(ctx, name, arguments)
	}
}

// Emit is every plugin's plugin.Emitter.
func Emit(ctx context.Context, name string, data jsontext.Value) error {
	runtime, ok := ctx.Value(key{}).(Runtime)
	if !ok {
		return errors.Join(errors.New("cannot emit "+name), errNoCall)
	}
	return runtime.EmitEvent(ctx, name, data)
}
