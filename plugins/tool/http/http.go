// Package httptool is the "http" tool, which POSTs each call's arguments to a URL.
package httptool

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
)

type settings struct {
	URL     string            `json:"url" jsonschema:"Where to POST the arguments."`
	Headers map[string]string `json:"headers,omitempty" secret:"true" jsonschema:"Headers for every request, such as Authorization."`
}

// Factory makes HTTP tools.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "http", Version: "1", Kind: plugin.KindTool,
		Summary: "POSTs the arguments as JSON; the body is the result",
	}, newTool)
}

// unsafeIdle is below any usual keep-alive timeout. If a server closes an idle connection just as a
// call is written to it, nobody can tell whether the call ran; so unsafe calls let go first.
const unsafeIdle = time.Second

type tool struct {
	// template is shared by all calls, which copy what they change.
	template *http.Request
	// Calls go straight to a transport, which follows no redirect and keeps the URL out of errors.
	idempotent, unsafe *http.Transport
}

func newTool(_ plugin.Env, s settings) (*tool, error) {
	target, err := url.Parse(s.URL)
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, &plugin.SettingError{Key: "url", Problem: "must be an http:// or https:// URL"}
	}
	template := &http.Request{Method: http.MethodPost, URL: target, Header: http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"reel"},
	}}
	if target.User != nil {
		password, _ := target.User.Password()
		template.SetBasicAuth(target.User.Username(), password)
	}
	for name, value := range s.Headers {
		template.Header.Set(name, strings.TrimSpace(value))
	}
	template.Host = template.Header.Get("Host")
	t := &tool{template: template, idempotent: newTransport(), unsafe: newTransport()}
	t.unsafe.IdleConnTimeout = unsafeIdle
	return t, nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSHandshakeTimeout: 30 * time.Second,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 4096,
		IdleConnTimeout:     90 * time.Second,
	}
}

func (t *tool) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	d := &delivery{call: call}
	request := t.template.WithContext(d.watch(ctx))
	request.Body, request.GetBody, request.ContentLength = d.body(), d.resend, int64(len(call.Arguments))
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
		return plugin.ToolResult{}, d.failure(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, events.MaxValue+1))
	if err != nil {
		return plugin.ToolResult{}, d.failure(ctx, fmt.Errorf("the body was cut: %w", err))
	}
	if response.StatusCode/100 == 2 {
		return plugin.ToolResult{Content: string(body)}, nil
	}
	return refusal(response, body, call.Idempotent)
}

// refusal reads a status other than 2xx. Most are the tool's answer, for the model to act on.
func refusal(response *http.Response, body []byte, idempotent bool) (plugin.ToolResult, error) {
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
