package provider

import (
	"net/http"
	"testing"
)

type roundTripper func(*http.Request) *http.Response

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

// Intercept answers every request of a test with no network, and decides what each read returns.
func Intercept(t testing.TB, answer func(*http.Request) *http.Response) {
	previous := transport
	transport = roundTripper(answer)
	t.Cleanup(func() { transport = previous })
}
