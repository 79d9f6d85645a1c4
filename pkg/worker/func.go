package worker

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"

	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
)

// Func makes a tool of a function.
//
// The schema of its arguments is derived from the struct A: fields take their names from json tags, are
// required unless tagged omitzero or omitempty, and are described by a jsonschema tag. The model gets
// a result that is a string as it is, and any other as JSON.
//
// An error is the tool's answer too, and the model reads it. Two kinds say instead that there is
// no answer, as plugin.Tool describes: a context's error, and an *events.Failure.
func Func[A, R any](name, description string, run func(context.Context, A) (R, error), options ...Option) *Plugin {
	p := newPlugin(plugin.KindTool, name, description, options)
	p.init = func(name string) (plugin.Plugin, error) {
		parameters, err := parametersOf(reflect.TypeFor[A]())
		spec := events.ToolSpec{Name: name, Description: description, Parameters: parameters}
		info := plugin.ToolInfo{ToolSpec: spec, Idempotent: p.idempotent, Probe: p.probe.CanProbe()}
		return probed{&provided{function[A, R](run), []plugin.ToolInfo{info}}, p.probe}, err
	}
	return p
}

// Capability is Func for a function that other plugins call, and that no model sees.
func Capability[A, R any](name string, run func(context.Context, A) (R, error), options ...Option) *Plugin {
	p := newPlugin(plugin.KindCapability, name, "", options)
	if p.manifest.Provides = []string{name}; p.idempotent {
		p.manifest.Idempotent = p.manifest.Provides
	}
	p.init = func(string) (plugin.Plugin, error) { return function[A, R](run), nil }
	return p
}

func parametersOf(arguments reflect.Type) (jsontext.Value, error) {
	derived, err := schema.Derive(arguments)
	if err != nil {
		return nil, fmt.Errorf("its arguments have no schema: %w", err)
	}
	if derived.Type != "object" {
		return nil, fmt.Errorf("its arguments must be a struct, and are %s", arguments)
	}
	return json.Marshal(derived, json.Deterministic(true))
}

type function[A, R any] func(context.Context, A) (R, error)

type callKey struct{}

func (f function[A, R]) Provide(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	var arguments A
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
		return plugin.ToolResult{Content: "The call was not run, since its arguments do not fit: " + err.Error(), IsError: true}, nil
	}
	result, err := f(context.WithValue(ctx, callKey{}, call), arguments)
	_, classified := errors.AsType[*events.Failure](err)
	switch {
	case err == nil:
		return resultOf(result), nil
	// An error after the context's end may be its doing, however it is worded.
	case classified || ctx.Err() != nil || errors.Is(err, context.Canceled):
		return plugin.ToolResult{}, err
	case errors.Is(err, context.DeadlineExceeded): // a deadline of the function's own
		return plugin.ToolResult{}, &events.Failure{Kind: events.KindTimeout, Retryable: true, Message: err.Error()}
	}
	return plugin.ToolResult{Content: err.Error(), IsError: true}, nil
}

func resultOf[R any](result R) plugin.ToolResult {
	if value := reflect.ValueOf(result); value.Kind() == reflect.String {
		return plugin.ToolResult{Content: value.String()}
	}
	data, err := json.Marshal(result, json.Deterministic(true))
	if err != nil {
		return plugin.ToolResult{Content: "The tool ran, but its result cannot be written as JSON: " + err.Error(), IsError: true}
	}
	return plugin.ToolResult{Content: string(data)}
}

// Call returns the call that a Func or a Capability is serving: its idempotency key, session, user and trace context.
func Call(ctx context.Context) plugin.ToolCall {
	call, _ := ctx.Value(callKey{}).(plugin.ToolCall)
	return call
}

// CallCapability calls a capability that the plugin Requires, with arguments that encode as a JSON object.
// ctx must come from the call that is being served. If R is a string it takes the result as it is,
// and otherwise as JSON. An error result is returned as an error.
func CallCapability[R any](ctx context.Context, name string, arguments any) (result R, err error) {
	data, err := json.Marshal(arguments, json.Deterministic(true)) // a retry must send the same bytes
	if err != nil {
		return result, fmt.Errorf("cannot call %s: %w", name, err)
	}
	answer, err := channel.Capability(name)(ctx, data)
	switch into := reflect.ValueOf(&result).Elem(); {
	case err != nil:
	case answer.IsError:
		err = fmt.Errorf("%s: %s", name, answer.Content)
	case into.Kind() == reflect.String:
		into.SetString(answer.Content)
	default:
		if err = json.Unmarshal([]byte(answer.Content), &result); err != nil {
			err = fmt.Errorf("cannot read the result of %s: %w", name, err)
		}
	}
	return result, err
}

// Emit adds an event of the type "PLUGIN.name", with data as JSON, to the session of the call
// that ctx comes from. It returns once the event is on disk.
func Emit(ctx context.Context, name string, data any) error {
	encoded, err := json.Marshal(data, json.Deterministic(true))
	if err != nil {
		return fmt.Errorf("cannot emit %s: %w", name, err)
	}
	return channel.Emit(ctx, name, encoded)
}
