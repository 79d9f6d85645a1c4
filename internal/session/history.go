package session

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reel/reel/pkg/events"
)

// History is the conversation. It only grows, and is valid for a provider whenever a request is made.
type History struct {
	Messages []events.Message
	// Digest is chained from message to message, so a step's cost does not grow with the session.
	Digest Digest
	Bytes  int
	// Sent and SentWith are the message count and the definition's digest at the last model request.
	Sent     int
	SentWith Digest
}

func (h *History) add(m events.Message) {
	d := newDigester(h.Digest)
	d.text(string(m.Role), m.Content, m.Reasoning, m.CallID, m.Tool, strconv.FormatBool(m.IsError), m.Opaque.Format)
	d.json(m.Opaque.Data)
	for _, call := range m.Calls {
		d.text(call.ID, call.Name, call.Arguments, call.Opaque.Format)
		d.json(call.Opaque.Data)
	}
	h.Digest = d.sum()
	h.Bytes += m.Size()
	h.Messages = append(h.Messages, m)
}

func (h *History) last() *events.Message { return &h.Messages[len(h.Messages)-1] }

// assistantMessage is a response as later requests will carry it.
func assistantMessage(seq uint64, r *events.ModelResponse) events.Message {
	m := events.Message{Role: events.RoleAssistant, Content: r.Text, Reasoning: r.Reasoning}
	if r.Finish == events.FinishLength || r.Finish == events.FinishRefused {
		// The calls of a cut response never run, and its provider state may refer to them.
		return m
	}
	m.Opaque = r.Opaque
	seen := make(map[string]bool, len(r.Calls))
	for i, call := range r.Calls {
		if call.ID == "" || seen[call.ID] {
			call.ID = fmt.Sprintf("call_%d_%d", seq, i)
		}
		seen[call.ID] = true
		m.Calls = append(m.Calls, call)
	}
	return m
}

func define(agent *events.Agent) *Definition {
	d := newDigester(Digest{})
	d.text(agent.System)
	for _, tool := range agent.Tools {
		d.text(tool.Name, tool.Description)
		d.json(tool.Parameters)
	}
	return &Definition{agent, d.sum()}
}

// Digest is a fingerprint of content. It is the same after a JSON tool has reformatted the log.
type Digest [16]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// with returns the digest of d followed by text.
func (d Digest) with(text string) Digest {
	h := newDigester(d)
	h.text(text)
	return h.sum()
}

type digester struct{ hash.Hash }

func newDigester(previous Digest) digester {
	d := digester{sha256.New()}
	d.Write(previous[:])
	return d
}

func (d digester) text(fields ...string) {
	var length [binary.MaxVarintLen64]byte
	for _, field := range fields {
		d.Write(binary.AppendUvarint(length[:0], uint64(len(field))))
		_, _ = io.WriteString(d, field)
	}
}

func (d digester) json(value jsontext.Value) {
	if len(value) > 0 {
		value = value.Clone()
		_ = value.Canonicalize() // it was valid when it was decoded
	}
	d.text(string(value))
}

func (d digester) sum() Digest {
	var sum [sha256.Size]byte
	return Digest(d.Sum(sum[:0]))
}
