// Package httpclient turns a plugin's URL and header settings into what it needs to call a server.
//
// Plugins use the transport without an http.Client, which would follow redirects with their
// credentials and put the URL in its errors.
package httpclient

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/reel/reel/pkg/plugin"
)

const (
	// Idle is how long to keep a connection for calls that may be repeated.
	Idle = 90 * time.Second
	// UnsafeIdle is below any usual keep-alive timeout. If a server closes an idle connection just as a
	// call is written to it, nobody can tell whether the call ran; so unsafe calls let go first.
	UnsafeIdle = time.Second
	// writeBuffer is the most bytes of a request that leave in one write.
	writeBuffer = 16 << 10
)

// NewTransport returns a pool that closes connections after that long unused.
func NewTransport(idle time.Duration) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 4096,
		IdleConnTimeout:     idle,
		WriteBufferSize:     writeBuffer,
	}
}

// ReadBody reads up to limit bytes of a response's body, into room that its Content-Length has sized.
func ReadBody(response *http.Response, limit int64) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 1<<20)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(response.Body, limit))
	return body.Bytes(), err
}

// ParseURL reads the setting with that key. Its error never shows the value, which may hold a password.
func ParseURL(key, address string) (*url.URL, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, &plugin.SettingError{Key: key, Problem: "must be an http:// or https:// URL"}
	}
	target.Path = cmp.Or(target.Path, "/")
	return target, nil
}

var headerName = regexp.MustCompile("^[-A-Za-z0-9!#$%&'*+.^_`|~]+$")

// Template returns a request for calls to copy. The URL's user and password become basic
// authentication, and then each set of headers is laid over those before it.
func Template(method string, target *url.URL, headers ...map[string]string) (*http.Request, error) {
	bare := *target
	bare.User = nil
	request := &http.Request{Method: method, URL: &bare, Header: http.Header{"User-Agent": {"reel"}}}
	if password, _ := target.User.Password(); target.User != nil {
		request.SetBasicAuth(target.User.Username(), password)
	}
	for _, set := range headers {
		for name, value := range set {
			value = strings.TrimSpace(value)
			if !headerName.MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
				return nil, &plugin.SettingError{Key: "headers", Problem: fmt.Sprintf("the name or value of %q is not valid in HTTP", name)}
			}
			request.Header.Set(name, value)
		}
	}
	request.Host = request.Header.Get("Host")
	return request, nil
}
