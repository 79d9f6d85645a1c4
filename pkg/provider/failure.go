package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
)

// maxMessage bounds a failure's message, since an error page can be of any length.
const maxMessage = 2000

// apiError is the union of the shapes in which providers report an error.
type apiError struct {
	// Error holds the rest if they are not at the top level. It may also be just the message.
	Error      jsontext.Value `json:"error"`
	Message    string         `json:"message"`
	Type       string         `json:"type"`
	Code       jsontext.Value `json:"code"`
	StatusCode jsontext.Value `json:"status_code"`
	Details    jsontext.Value `json:"details"`
	Metadata   struct {
		// Raw is what the provider behind a router said.
		Raw string `json:"raw"`
	} `json:"metadata"`
}

func parseError(body []byte) apiError {
	var outer, inner apiError
	// Errors come in any shape: what was read before a mismatch is still of use.
	_ = Unmarshal(bytes.Trim(body, "[] \t\r\n"), &outer) // Gemini wraps its error in a list
	switch outer.Error.Kind() {
	case '{':
		_ = Unmarshal(outer.Error, &inner)
		return inner
	case '"':
		if outer.Message == "" {
			_ = Unmarshal(outer.Error, &outer.Message)
		}
	}
	return outer
}

// signs recognise an error by words in its type or code. The first match wins.
var signs = []struct {
	kind  events.FailureKind
	words []string
	// final signs say more than the HTTP status does. The others stand in for a missing one.
	final bool
}{
	{events.KindContextOverflow, []string{"context_length_exceeded", "exceed_context_size"}, true},
	{events.KindQuota, []string{"insufficient_quota", "credit_balance", "spend_limit", "usage_limit", "billing"}, true},
	{events.KindAuth, []string{"authentication", "permission", "invalid_api_key"}, false},
	{events.KindRateLimit, []string{"rate_limit"}, false},
	{events.KindOverloaded, []string{"overloaded"}, false},
	{events.KindTimeout, []string{"timeout"}, false},
	{events.KindInvalidRequest, []string{"invalid", "not_found", "too_large", "policy", "content_filter"}, false},
}

var overflowPhrases = []string{
	"maximum context length", "prompt is too long", "prompt too long",
	"exceeds the context window", "exceeds the available context size", "exceeds the maximum number of tokens",
}

// Failure classifies a provider's error from its body and its HTTP status, which is 0 for an
// error inside a successful answer.
func Failure(status int, body []byte) *events.Failure {
	e := parseError(body)
	kind := e.kind(status)
	message := e.Message
	if message == "" {
		message = "the provider reported an error"
		if status != 0 {
			message = fmt.Sprintf("the server answered with HTTP %d", status)
		}
		message += ": " + cmp.Or(string(bytes.TrimSpace(body)), http.StatusText(status), "no reason given")
	}
	if e.Metadata.Raw != "" {
		message += ": " + e.Metadata.Raw
	}
	retryable := kind == events.KindRateLimit || kind == events.KindOverloaded || kind == events.KindServer || kind == events.KindTimeout
	return &events.Failure{Kind: kind, Message: message, Retryable: retryable, Status: status}
}

func (e *apiError) kind(status int) events.FailureKind {
	for _, number := range []jsontext.Value{e.StatusCode, e.Code} {
		if n, _ := strconv.Atoi(strings.Trim(string(number), `"`)); status == 0 && n >= 400 && n < 600 {
			status = n
		}
	}
	if status != http.StatusTooManyRequests && containsAny(e.Message, overflowPhrases) {
		return events.KindContextOverflow
	}
	labels := e.Type + string(e.Code)
	if e.Details.Kind() == '{' {
		labels += string(e.Details)
	}
	for _, sign := range signs {
		if (sign.final || status == 0) && containsAny(labels, sign.words) {
			return sign.kind
		}
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return events.KindAuth
	case status == http.StatusPaymentRequired:
		return events.KindQuota
	case status == http.StatusRequestTimeout:
		return events.KindTimeout
	case status == http.StatusTooManyRequests:
		return events.KindRateLimit
	case status == http.StatusServiceUnavailable || status == 529:
		return events.KindOverloaded
	case status/100 == 4 && status != http.StatusConflict:
		return events.KindInvalidRequest
	}
	return events.KindServer
}

func containsAny(text string, words []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// RetryAfter returns how long an answer's headers ask the caller to wait, or 0.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	after := header.Get("Retry-After")
	if wait, err := time.ParseDuration(after + "s"); err == nil {
		return max(wait, 0)
	}
	if at, err := http.ParseTime(after); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}

// failure turns any error of an exchange into a failure that is fit to be logged.
func (e *Endpoint) failure(ctx context.Context, err error) *events.Failure {
	var failure events.Failure
	switch known, ok := errors.AsType[*events.Failure](err); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		failure = events.Failure{Kind: events.KindTimeout, Retryable: true, Message: e.Host() + " did not answer in time"}
	case ctx.Err() != nil:
		failure = events.Failure{Kind: events.KindCancelled, Message: "the request was cancelled"}
	case ok:
		failure = *known
	default:
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		failure = events.Failure{Kind: events.KindNetwork, Retryable: !untrusted, Message: fmt.Sprintf("the connection to %s failed: %v", e.Host(), err)}
	}
	// Servers echo keys and URLs in their errors.
	message := e.mask.Replace(failure.Message)
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	if failure.Status == http.StatusNotFound || failure.Status == http.StatusMethodNotAllowed {
		message += fmt.Sprintf(" (posted to %s: check base_url and model)", e.mask.Replace(e.request.URL.EscapedPath()))
	}
	failure.Message = strings.ToValidUTF8(message, "\uFFFD")
	return &failure
}
