// Package httptool is the "http" tool, which POSTs each call's arguments to a URL.
package httptool

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/httpclient"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
)

type settings struct {
	URL      string            `json:"url" jsonschema:"Where to POST the arguments."`
	Headers  map[string]string `json:"headers,omitempty" secret:"true" jsonschema:"Headers for every request, such as Authorization."`
	ProbeURL string            `json:"probe_url,omitzero" jsonschema:"Where to GET what became of a call whose outcome is unknown."`
}

// Factory makes HTTP tools.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "http", Version: "1", Kind: plugin.KindTool,
		Summary: "POSTs the arguments as JSON; the body is the result",
	}, newTool)
}

type tool struct {
	// The templates are shared by all calls, which copy what they change. probe may be nil.
	template, probe *http.Request
	// Calls go straight to a transport, which follows no redirect and keeps the URL out of errors.
	idempotent, unsafe *http.Transport
}

func newTool(_ plugin.Env, s settings) (t *tool, err error) {
	t = &tool{idempotent: httpclient.NewTransport(httpclient.Idle), unsafe: httpclient.NewTransport(httpclient.UnsafeIdle)}
	if t.template, err = s.template(http.MethodPost, "url", s.URL); err == nil && s.ProbeURL != "" {
		t.probe, err = s.template(http.MethodGet, "probe_url", s.ProbeURL)
	}
	return t, err
}

func (s *settings) template(method, key, address string) (*http.Request, error) {
	target, err := httpclient.ParseURL(key, address)
	if err != nil {
		return nil, err
	}
	return httpclient.Template(method, target, map[string]string{"Content-Type": "application/json"}, s.Headers)
}

func (t *tool) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	response, body, err := t.send(ctx, t.template, call)
	if err != nil {
		return plugin.ToolResult{}, err
	}
	if response.StatusCode/100 != 2 {
		return refusal(response, body, call.Idempotent)
	}
	if strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "image/") {
		if image, ok := plugin.ImageOf(body); ok {
			return plugin.ToolResult{Images: []events.Image{image}}, nil
		}
	}
	return plugin.ToolResult{Content: string(body)}, nil
}

// send makes one request about a call, and reads its body up to a byte past the limit.
func (t *tool) send(ctx context.Context, template *http.Request, call plugin.ToolCall) (answer, []byte, error) {
	d := &delivery{call: call}
	request := template.WithContext(d.watch(ctx))
	if request.Method == http.MethodPost {
		request.Body, request.GetBody, request.ContentLength = d.body(), d.resend, int64(len(call.Arguments))
	}
	request.Header = maps.Clone(request.Header)
	request.Header["Idempotency-Key"] = []string{call.Key}
	if call.Traceparent != "" {
		request.Header["Traceparent"] = []string{call.Traceparent}
	}

	transport := t.unsafe
	if call.Idempotent {
		transport = t.idempotent
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return answer{}, nil, d.failure(ctx, err)
	}
	defer response.Body.Close()
	body, err := httpclient.ReadBody(response, events.MaxValue+1)
	if err != nil {
		return answer{}, nil, d.failure(ctx, fmt.Errorf("the body was cut: %w", err))
	}
	return answer{response.StatusCode, response.Header}, body, nil
}

// answer is a response without its body.
type answer struct {
	StatusCode int
	Header     http.Header
}

// refusal reads a status other than 2xx. Most are the tool's answer, for the model to act on.
func refusal(response answer, body []byte, idempotent bool) (plugin.ToolResult, error) {
	status := response.StatusCode
	report := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	if status/100 == 3 {
		report += " (redirects are not followed)"
	}
	if len(body) > 0 {
		report += "\n" + strings.ToValidUTF8(string(body), "\uFFFD")
	}
	passing := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
	lostByProxy := status == http.StatusBadGateway || status == http.StatusGatewayTimeout
	if !lostByProxy && (!idempotent || !passing) {
		return plugin.ToolResult{Content: report, IsError: true}, nil
	}
	failure := &events.Failure{
		Kind: events.KindServer, Message: clip(report), Status: status,
		Retryable: idempotent, RetryAfter: events.Duration(provider.RetryAfter(response.Header, time.Now())),
	}
	switch status {
	case http.StatusTooManyRequests:
		failure.Kind = events.KindRateLimit
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		failure.Kind = events.KindTimeout
	}
	return plugin.ToolResult{}, failure
}

// clip shortens a failure's message, which is logged for every attempt.
// It cuts between words, since half a secret would escape masking.
func clip(message string) string {
	const limit = 4 << 10
	if len(message) <= limit {
		return message
	}
	return message[:strings.LastIndexAny(message[:limit], " \n,")] + " ..."
}

// Dispose closes the pooled connections.
func (t *tool) Dispose() error {
	t.idempotent.CloseIdleConnections()
	t.unsafe.CloseIdleConnections()
	return nil
}
