package provider

import (
	"net/http"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
)

func TestFailure(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		kind      events.FailureKind
		retryable bool
		message   string
	}{
		{402, `{"error":{"message":"m"}}`, events.KindQuota, false, "m"},
		{429, `{"error":{"message":"m","type":"insufficient_quota"}}`, events.KindQuota, false, "m"},
		{429, `{"error":{"message":"m","type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, events.KindQuota, false, "m"},
		{429, `[{"error":{"message":"m","details":[{"url":"billing"}]}}]`, events.KindRateLimit, true, "m"},
		{429, `{"error":{"message":"m","metadata":{"raw":"upstream"}}}`, events.KindRateLimit, true, "m: upstream"},
		{408, ``, events.KindTimeout, true, "the server answered with HTTP 408: Request Timeout"},
		{409, `{"error":"m"}`, events.KindServer, true, "m"},
		{404, "no page\n", events.KindInvalidRequest, false, "the server answered with HTTP 404: no page"},
		{500, `{"error":{"message":"m","type":"invalid_request_error"}}`, events.KindServer, true, "m"},
		{503, `{"message":"m"}`, events.KindOverloaded, true, "m"},
		{400, `{"object":"error","message":"Maximum context length is 8"}`, events.KindContextOverflow, false, "Maximum context length is 8"},
		{0, `{"type":"error","code":"rate_limit_exceeded","message":"m"}`, events.KindRateLimit, true, "m"},
		{0, `{"error":{"code":"502","message":"m"}}`, events.KindServer, true, "m"},
		{0, `{"error":{"type":"authentication_error","message":"m"}}`, events.KindAuth, false, "m"},
		{0, `oops`, events.KindServer, true, "the provider reported an error: oops"},
	} {
		want := events.Failure{Kind: c.kind, Retryable: c.retryable, Message: c.message, Status: c.status}
		if got := Failure(c.status, []byte(c.body)); *got != want {
			t.Errorf("%d %s: got %#v", c.status, c.body, *got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for headers, want := range map[[2]string]time.Duration{
		{"", "1.5"}:                           1500 * time.Millisecond,
		{"20", "1"}:                           20 * time.Millisecond,
		{"", "Thu, 01 Jan 2026 00:00:07 GMT"}: 7 * time.Second,
		{"", "Wed, 31 Dec 2025 00:00:00 GMT"}: 0,
		{"", "-3"}:                            0,
		{"soon", "soon"}:                      0,
		{}:                                    0,
	} {
		if got := RetryAfter(http.Header{"Retry-After-Ms": {headers[0]}, "Retry-After": {headers[1]}}, now); got != want {
			t.Errorf("%q: got %v, want %v", headers, got, want)
		}
	}
}
