package session

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"
	"strconv"

	"github.com/reel/reel/pkg/events"
)

// History is the conversation. It grows until it is compacted, and is valid for a provider whenever a request is made.
type History struct {
	Messages []events.Message
	// Digest is chained from message to message, so a step's cost does not grow with the session.
	Digest      Digest
	Bytes       int
	Compactions int
	// Sent, Epoch and Tokens are the last model request's message count, epoch and size.
	Sent   int
	Epoch  string
	Tokens int64
}

func (h *History) add(m events.Message) {
	h.Digest = h.Digest.with(string(m.Role), m.Content, m.Reasoning, m.CallID, m.Tool, strconv.FormatBool(m.IsError), m.Opaque.Format, canonical(m.Opaque.Data))
	for _, call := range m.Calls {
		h.Digest = h.Digest.with(call.ID, call.Name, call.Arguments, call.Opaque.Format, canonical(call.Opaque.Data))
	}
	for _, image := range m.Images {
		h.Digest = h.Digest.with(image.MediaType, string(image.Data))
	}
	h.Bytes += m.Size()
	h.Messages = append(h.Messages, m)
}

func (h *History) addAll(messages []events.Message) {
	for _, m := range messages {
		h.add(m)
	}
}

func (h *History) last() *events.Message { return &h.Messages[len(h.Messages)-1] }

// AssistantMessage is a response as later requests will carry it.
func AssistantMessage(seq uint64, r *events.ModelResponse) events.Message {
	m := events.Message{Role: events.RoleAssistant, Content: r.Text, Reasoning: r.Reasoning}
	if r.Finish == events.FinishLength || r.Finish == events.FinishRefused {
		// The calls of a cut response never run, and its provider state may refer to them.
		return m
	}
	m.Opaque = r.Opaque
	seen := make(map[string]bool, len(r.Calls))
	for i, call := range r.Calls {
		for n := i; call.ID == "" || seen[call.ID]; n += len(r.Calls) { // a model may have imitated these ids
			call.ID = fmt.Sprintf("call_%d_%d", seq, n)
		}
		seen[call.ID] = true
		m.Calls = append(m.Calls, call)
	}
	return m
}

func define(agent *events.Agent) *Definition {
	d := &Definition{Agent: agent, Digest: Digest{}.with(agent.System)}
	for _, tool := range agent.Tools {
		d.Digest, d.Specs = d.Digest.with(tool.Name, tool.Description, canonical(tool.Parameters)), append(d.Specs, tool.ToolSpec)
	}
	return d
}

// Digest is a fingerprint of content. It is the same after a JSON tool has reformatted the log.
type Digest [16]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// with returns the digest of d followed by the fields, each with its length.
func (d Digest) with(fields ...string) Digest {
	data := append(make([]byte, 0, 2<<10), d[:]...)
	for _, field := range fields {
		data = append(binary.AppendUvarint(data, uint64(len(field))), field...)
	}
	sum := sha256.Sum256(data)
	return Digest(sum[:])
}

func canonical(value jsontext.Value) string {
	if len(value) > 0 {
		value = value.Clone()
		_ = value.Canonicalize() // it was valid when it was decoded
	}
	return string(value)
}
