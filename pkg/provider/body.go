package provider

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"

	"github.com/reel/reel/pkg/events"
)

// draft is a request body without its tail. A request is sent from its buffer, with the tail in the room beyond its end.
type draft struct {
	codec    Codec
	params   Params
	writer   Writer
	messages int
	hash     hash.Cloner
	hashed   int
	// pictured says that it holds an image.
	pictured bool
	// readers counts the requests that may still be reading the buffer. A server can answer before it has the whole body.
	readers *atomic.Int32
}

func (a Adapter) newDraft(params Params, context *events.Context) *draft {
	codec, head := a.Codec(params), params.Head
	d := &draft{codec: codec, params: params, hash: sha256.New().(hash.Cloner), readers: new(atomic.Int32)}
	d.writer.buf = append(make([]byte, 0, 1024+len(context.System)), head[:len(head)-len("}")]...)
	codec.Open(&d.writer, context.System, context.Tools)
	return d
}

// extend encodes and hashes the messages that are new, and returns the body for all of them.
func (d *draft) extend(messages []events.Message) (body, error) {
	if d.readers.Load() > 0 {
		d.writer.buf, d.readers = slices.Clone(d.writer.buf), new(atomic.Int32)
	}
	for ; d.messages < len(messages); d.messages++ {
		m := &messages[d.messages]
		if len(m.Images) > 0 && (d.params.Blind || d.messages < d.params.BlindTo) {
			m = described(*m)
		}
		d.pictured = d.pictured || len(m.Images) > 0
		d.codec.Message(&d.writer, m)
	}
	if d.writer.err != nil {
		return body{}, d.writer.err
	}
	end := len(d.writer.buf)
	data := append(d.writer.buf, d.codec.Tail()...)
	d.hash.Write(data[d.hashed:end])
	d.writer.buf, d.hashed = data[:end], end
	whole, err := d.hash.Clone()
	if err != nil {
		return body{}, err
	}
	whole.Write(data[end:])
	return body{data, hex.EncodeToString(whole.Sum(nil)), d.readers}, nil
}

// body is one request's bytes. They may be a draft's, until that is next extended.
type body struct {
	data    []byte
	sha256  string
	readers *atomic.Int32
}

// attach returns a copy of a request with the body. A reader counts until net/http has written all that it will.
func (b body) attach(ctx context.Context, template *http.Request) *http.Request {
	request := template.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) {
			if info.Err == nil {
				b.readers.Add(-1)
			}
		},
	}))
	request.GetBody = func() (io.ReadCloser, error) {
		b.readers.Add(1)
		return io.NopCloser(bytes.NewReader(b.data)), nil // net/http knows this type, and sends it in one write with the headers
	}
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(b.data))
	return request
}
