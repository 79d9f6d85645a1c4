package provider

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/httpclient"
)

const (
	// maxWire bounds a reply's body, or one event of it. JSON can take six bytes for one of text.
	maxWire = 7 * events.MaxValue
	// maxErrorBody bounds what is read of an answer that is not a reply.
	maxErrorBody = 64 << 10
	// drainTime is how long a stream may take to close after its last event, for its connection to be kept.
	drainTime = 50 * time.Millisecond
)

// transport is shared, so that connections outlive a reload.
var transport http.RoundTripper = httpclient.NewTransport(httpclient.Idle)

// exchange posts body, and feeds the answer to decoder as its Content-Type says.
func (e *Endpoint) exchange(ctx context.Context, body body, decoder Decoder, reply *Reply) error {
	response, err := transport.RoundTrip(body.attach(ctx, e.request))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	defer reply.flush()

	switch {
	case response.StatusCode/100 != 2:
		return refusal(response)
	case strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream"):
		reply.streamed = true
		err = readStream(response.Body, decoder, reply)
	default:
		err = readWhole(response, decoder)
	}
	if err != nil {
		return err
	}
	if err := decoder.End(); err != nil {
		return err
	}
	return reply.end()
}

func readStream(body io.ReadCloser, decoder Decoder, reply *Reply) error {
	stream := newEventReader(flushing{body, reply}, maxWire)
	for {
		event, err := stream.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event.name == "error":
			return Failure(0, event.data)
		case len(event.data) == 0 || event.name == "ping":
			continue
		}
		last, err := decoder.Event(event.data)
		switch {
		case err != nil && event.unended && !jsontext.Value(event.data).IsValid(lenient):
			return ErrCut
		case err != nil:
			return err
		case last:
			reply.flush()
			drain(body)
			return nil
		}
		if err := reply.checkSize(); err != nil {
			return err
		}
	}
}

// flushing shows what has arrived of a reply before it waits for more.
type flushing struct {
	body  io.Reader
	reply *Reply
}

func (f flushing) Read(p []byte) (int, error) {
	f.reply.flush()
	return f.body.Read(p)
}

// drain reads on to the end of a body, which lets its connection be used again.
func drain(body io.ReadCloser) {
	timer := time.AfterFunc(drainTime, func() { body.Close() })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, body) // the reply is whole either way
}

func readWhole(response *http.Response, decoder Decoder) error {
	if response.ContentLength > maxWire {
		return errTooLarge
	}
	whole, err := httpclient.ReadBody(response, maxWire+1)
	if err != nil {
		return err
	}
	body := bytes.TrimSpace(bytes.TrimPrefix(whole, byteOrderMark))
	switch {
	case len(whole) > maxWire:
		return errTooLarge
	case len(body) == 0:
		return ErrCut
	case body[0] != '{':
		return Malformed(fmt.Sprintf("it is %q, not a JSON object: check base_url", response.Header.Get("Content-Type")))
	}
	return decoder.Whole(body)
}

// refusal classifies an answer whose status is not success.
func refusal(response *http.Response) *events.Failure {
	if response.StatusCode/100 == 3 {
		return &events.Failure{
			Kind: events.KindInvalidRequest, Status: response.StatusCode,
			Message: "the server redirects, and redirects are not followed: set base_url to the final address",
		}
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough without it
	failure := Failure(response.StatusCode, body)
	switch response.Header.Get("X-Should-Retry") {
	case "true":
		failure.Retryable = true
	case "false":
		failure.Retryable = false
	}
	if failure.Retryable {
		failure.RetryAfter = events.Duration(RetryAfter(response.Header, time.Now()))
	}
	return failure
}
