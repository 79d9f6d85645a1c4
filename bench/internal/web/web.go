// Package web makes the benchmarks' HTTP calls, all on one pool of connections.
package web

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
)

// Token goes with every call. reel is started with it, and the others ignore it.
const Token = "bench"

// Client keeps a connection for each of the most calls that are ever made at once.
var Client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4096}}

// Open sends a request, as a POST if it has a body, and returns the body of a successful response.
func Open(ctx context.Context, url, accept string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+Token)
	if request.Header.Set("Accept", accept); body != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s answers %s: %.300s", url, response.Status, text)
	}
	return response.Body, nil
}

// Fetch is Open for a response that is read whole.
func Fetch(ctx context.Context, url string, body []byte) ([]byte, error) {
	response, err := Open(ctx, url, "application/json", body)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	return io.ReadAll(response)
}

// Post sends JSON, and reads JSON back.
func Post[Out, In any](ctx context.Context, url string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err == nil {
		body, err = Fetch(ctx, url, body)
	}
	if err == nil {
		err = json.Unmarshal(body, &out)
	}
	return out, err
}
