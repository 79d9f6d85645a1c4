package httptool

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/reel/reel/pkg/plugin"
)

// CanProbe implements plugin.Prober.
func (t *tool) CanProbe() bool { return t.probe != nil }

// Probe implements plugin.Prober. It is a GET, so that even a wrong probe_url cannot run the call again.
func (t *tool) Probe(ctx context.Context, call plugin.ToolCall) (plugin.Finding, error) {
	target, template := *t.probe.URL, *t.probe
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&idempotency_key="+url.QueryEscape(call.Key), "&")
	template.URL, call.Idempotent = &target, true
	response, body, err := t.send(ctx, &template, call)
	switch {
	case err != nil:
		return plugin.Finding{}, err
	case response.StatusCode == http.StatusNotFound: // the call may still be on its way
		return plugin.Finding{}, nil
	case response.StatusCode/100 == 2:
		return plugin.ParseFinding(body)
	}
	result, err := refusal(response, body, true)
	if err == nil {
		err = fmt.Errorf("the probe was refused: %s", clip(result.Content))
	}
	return plugin.Finding{}, err
}
