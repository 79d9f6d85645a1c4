package mcp

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/plugin"
)

// httpTransport reaches a server over streamable HTTP. The SDK quotes its URL in errors, so it gets
// one without credentials or query, and RoundTrip puts those back. The SDK follows redirects only
// within the origin, so they go nowhere else.
type httpTransport struct {
	endpoint, query string
	header          http.Header
	pool            *http.Transport
}

func newHTTPTransport(address string, headers map[string]string) (sdk.Transport, error) {
	target, err := url.Parse(address)
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, &plugin.SettingError{Key: "url", Problem: "must be an http:// or https:// URL"}
	}
	template := &http.Request{Header: http.Header{}}
	if target.User != nil {
		password, _ := target.User.Password()
		template.SetBasicAuth(target.User.Username(), password)
	}
	for name, value := range headers {
		template.Header.Set(name, strings.TrimSpace(value))
	}
	query := target.RawQuery
	target.User, target.RawQuery = nil, ""
	pool := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSHandshakeTimeout: 30 * time.Second,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 4096,
		IdleConnTimeout:     time.Second, // a server that closes one first, just as a call is written, leaves its outcome unknown
	}
	return &httpTransport{target.String(), query, template.Header, pool}, nil
}

func (t *httpTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	transport := &sdk.StreamableClientTransport{
		Endpoint: t.endpoint, HTTPClient: &http.Client{Transport: t}, MaxEventSize: maxMessage,
	}
	return transport.Connect(ctx)
}

func (t *httpTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	d := &delivery{}
	if request.Method == http.MethodPost { // a GET only resumes the answer to a call that was sent
		d = deliveryOf(request.Context())
	}
	request = request.Clone(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { d.outstanding.Add(1) },
	}))
	request.GetBody = nil // without it net/http cannot send a call again
	maps.Copy(request.Header, t.header)
	request.Host = t.header.Get("Host")
	if request.URL.RawQuery == "" {
		request.URL.RawQuery = t.query
	}

	response, err := t.pool.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	d.answered(response, request.Header.Get("Mcp-Session-Id") != "")
	if location, found := strings.CutSuffix(response.Header.Get("Location"), "?"+t.query); found {
		response.Header.Set("Location", location)
	}
	// The SDK bounds each event of a stream, but no other body.
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	return response, nil
}
