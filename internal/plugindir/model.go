package plugindir

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// model is an instance as a plugin.Model.
type model struct{ *instance }

func (m model) Generate(ctx context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	body, err := render(events.Sent{}, call.Context)
	if err != nil {
		return events.ModelResponse{}, err
	}
	response, err := m.query[events.ModelResponse](ctx, methodGenerate, jsontext.Value(body), handlers{
		methodDelta: handler(func(_ context.Context, delta plugin.Delta) (struct{}, error) {
			call.Emit(delta)
			return struct{}{}, nil
		}),
	})
	response.Request = events.Sent{Adapter: m.manifest.Name, Version: m.manifest.Version, SHA256: fmt.Sprintf("%x", sha256.Sum256(body))}
	if err != nil {
		return response, err
	}
	switch response.Finish {
	case events.FinishStop, events.FinishToolCalls, events.FinishLength, events.FinishRefused:
	case "":
		if response.Finish = events.FinishStop; len(response.Calls) > 0 {
			response.Finish = events.FinishToolCalls
		}
	default:
		err = fmt.Errorf(`the plugin's "finish" is %.80q, and not stop, tool_calls, length or content_filter`, response.Finish)
	}
	return response, err
}

// render returns the params of "generate", which is all that reel sends.
func render(_ events.Sent, seen events.Context) ([]byte, error) { return json.Marshal(seen) }
