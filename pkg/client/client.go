// Package client is a Go client of reel's HTTP API. docs/go-client.md introduces it.
//
// Each call is repeated while the gateway cannot be reached or is overloaded, with an idempotency
// key that makes this safe. A refusal is a *protocol.Error, whose code protocol.Is tests.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reel/reel/pkg/protocol"
)

// DefaultPatience outlasts a restart of the gateway, or a leader election.
const DefaultPatience = 30 * time.Second

// Client is safe for concurrent use.
type Client struct {
	// URL is the gateway's, such as "http://127.0.0.1:7470".
	URL   string
	Token string
	// HTTP defaults to http.DefaultClient. A Timeout in it would also cut streams and waits, so bound calls by their context.
	HTTP *http.Client
	// Patience is how long a call that keeps failing is repeated. 0 means DefaultPatience, and less than that means never.
	Patience time.Duration
}

// New returns a client of the gateway at a URL.
func New(url, token string) *Client { return &Client{URL: url, Token: token} }

// Option changes a call that returns a turn.
type Option func(*call)

// Wait makes the call return only once the turn has ended or waits for a person.
func Wait() Option { return func(c *call) { c.query.Set("wait", "true") } }

// Key sets the call's idempotency key, so that it may be made again after the program has restarted.
func Key(key string) Option { return func(c *call) { c.header.Set("Idempotency-Key", key) } }

// call is one request.
type call struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	// once says that a repeat would not be safe.
	once bool
	// err is a fault in building it.
	err error
}

func get(path string, query url.Values, options ...Option) *call {
	c := &call{method: http.MethodGet, path: path, query: url.Values{}, header: http.Header{}}
	for name := range query {
		if value := query.Get(name); value != "" {
			c.query.Set(name, value)
		}
	}
	for _, option := range options {
		option(c)
	}
	return c
}

func post[Body any](path string, body Body, options ...Option) *call {
	c := get(path, nil, append([]Option{Key(rand.Text())}, options...)...)
	c.header.Set("Content-Type", "application/json")
	c.method = http.MethodPost
	c.body, c.err = json.Marshal(body)
	return c
}

// fetch makes a call, and decodes its answer.
func (c *Client) fetch[Answer any](ctx context.Context, call *call) (answer Answer, err error) {
	data, err := c.read(ctx, call)
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// read makes a call until it has the whole answer.
func (c *Client) read(ctx context.Context, call *call) ([]byte, error) {
	for retry := c.newRetry(); ; {
		var data []byte
		body, err := c.open(ctx, call)
		if err == nil {
			data, err = io.ReadAll(body)
			_ = body.Close()
		}
		if err == nil || call.once {
			return data, err
		}
		if err := retry.pause(ctx, err); err != nil {
			return nil, err
		}
	}
}

// open makes one attempt at a call.
func (c *Client) open(ctx context.Context, call *call) (io.ReadCloser, error) {
	target := strings.TrimSuffix(strings.TrimSuffix(c.URL, "/"), "/v1") + "/v1" + call.path + "?" + call.query.Encode()
	request, err := http.NewRequestWithContext(ctx, call.method, strings.TrimSuffix(target, "?"), bytes.NewReader(call.body))
	if err == nil && request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		err = fmt.Errorf("the gateway's URL %q must start with http:// or https://", c.URL)
	}
	if err = cmp.Or(call.err, err); err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	request.Header = call.header.Clone()
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Token))
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var verdict protocol.Verdict
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &verdict) == nil && verdict.Error != nil {
		return nil, verdict.Error
	}
	code := protocol.CodeInvalid // something else answered, such as a proxy
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		code = protocol.CodeUnavailable
	}
	return nil, protocol.Errorf(code, "%s %s: %s", call.method, request.URL.Redacted(), response.Status)
}

// retry paces the attempts at one call.
type retry struct {
	patience, delay time.Duration
	// since is when the first attempt failed.
	since time.Time
}

func (c *Client) newRetry() *retry { return &retry{patience: cmp.Or(c.Patience, DefaultPatience)} }

// pause waits before the next attempt, or returns the error to give up with.
func (r *retry) pause(ctx context.Context, cause error) error {
	refusal, refused := errors.AsType[*protocol.Error](cause)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.since.IsZero() {
		r.since = time.Now()
	}
	if refused && refusal.Code != protocol.CodeUnavailable && refusal.Code != protocol.CodeOverloaded || time.Since(r.since) > r.patience {
		return cause
	}
	r.delay = min(2*r.delay+50*time.Millisecond, 2*time.Second)
	select {
	case <-time.After(r.delay):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w, after: %w", context.Cause(ctx), cause)
	}
}
