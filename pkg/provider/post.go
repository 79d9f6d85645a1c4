package provider

import (
	"context"
	"encoding/json/v2"
	"sync/atomic"
)

// Post makes one attempt at a plain JSON exchange. Its error is an *events.Failure that holds no credential.
func (e *Endpoint) Post(ctx context.Context, request, response any) error {
	data, err := json.Marshal(request, storable)
	if err == nil {
		err = e.exchange(ctx, body{data: data, readers: new(atomic.Int32)}, plainDecoder{response}, &Reply{})
	}
	if err != nil {
		return e.failure(ctx, err)
	}
	return nil
}

// plainDecoder reads an answer that is one JSON object.
type plainDecoder struct{ into any }

func (d plainDecoder) Whole(body []byte) error {
	var answer apiError
	if Unmarshal(body, &answer) == nil && Present(answer.Error) { // routers report errors with status 200
		return Failure(0, body)
	}
	return Unmarshal(body, d.into)
}

func (plainDecoder) Event([]byte) (bool, error) {
	return false, Malformed("it is a stream, not a JSON object: check base_url")
}

func (plainDecoder) End() error { return nil }
