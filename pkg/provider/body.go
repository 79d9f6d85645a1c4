package provider

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"net"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/httpclient"
)

// draft is a request body without its tail. It only grows, so a request that is still being
// sent from its buffer is never disturbed.
type draft struct {
	codec    Codec
	params   Params
	writer   Writer
	messages int
	hash     hash.Cloner
	hashed   int
	// pictured says that it holds an image.
	pictured bool
}

func (a Adapter) newDraft(params Params, context *events.Context) *draft {
	codec, head := a.Codec(params), params.Head
	d := &draft{codec: codec, params: params, hash: sha256.New().(hash.Cloner)}
	d.writer.buf = append(make([]byte, 0, 1024+len(context.System)), head[:len(head)-len("}")]...)
	codec.Open(&d.writer, context.System, context.Tools)
	return d
}

// extend encodes and hashes the messages that are new, and returns the body for all of them.
func (d *draft) extend(messages []events.Message) (body, error) {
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
	prefix, tail := d.writer.buf, []byte(d.codec.Tail())
	d.hash.Write(prefix[d.hashed:])
	d.hashed = len(prefix)
	whole, err := d.hash.Clone()
	if err != nil {
		return body{}, err
	}
	whole.Write(tail)
	return body{prefix, tail, hex.EncodeToString(whole.Sum(nil))}, nil
}

// body is one request's bytes. The prefix belongs to the draft.
type body struct {
	prefix, tail []byte
	sha256       string
}

func (b body) size() int { return len(b.prefix) + len(b.tail) }

func (b body) reader() io.ReadCloser {
	// net/http sends the headers and a *bytes.Reader in one write, which is worth a small copy.
	if b.size() <= httpclient.WriteBuffer {
		return io.NopCloser(bytes.NewReader(slices.Concat(b.prefix, b.tail)))
	}
	return io.NopCloser(&net.Buffers{b.prefix, b.tail})
}
