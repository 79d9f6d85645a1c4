package mcp

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/httpclient"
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
	target, err := httpclient.ParseURL("url", address)
	if err != nil {
		return nil, err
	}
	template, err := httpclient.Template(http.MethodPost, target, headers)
	if err != nil {
		return nil, err
	}
	template.URL.RawQuery = ""
	return &httpTransport{template.URL.String(), target.RawQuery, template.Header, httpclient.NewTransport(httpclient.UnsafeIdle)}, nil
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
