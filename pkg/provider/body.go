package provider

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"net"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reel/reel/pkg/events"
)

// draft is a request body without its tail. It only grows, so a request that is still being
// sent from its buffer is never disturbed.
type draft struct {
	codec    Codec
	writer   Writer
	messages int
	hash     hash.Cloner
	hashed   int
}

func newDraft(codec Codec, head jsontext.Value, context *events.Context) *draft {
	d := &draft{codec: codec, hash: sha256.New().(hash.Cloner)}
	d.writer.buf = append(make([]byte, 0, 1024+len(context.System)), head[:len(head)-len("}")]...)
	codec.Open(&d.writer, context.System, context.Tools)
	return d
}

// extend encodes and hashes the messages that are new, and returns the body for all of them.
func (d *draft) extend(messages []events.Message) (body, error) {
	for ; d.messages < len(messages); d.messages++ {
		d.codec.Message(&d.writer, &messages[d.messages])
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
	if b.size() <= writeBuffer {
		return io.NopCloser(bytes.NewReader(slices.Concat(b.prefix, b.tail)))
	}
	return io.NopCloser(&net.Buffers{b.prefix, b.tail})
}
